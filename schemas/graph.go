package schemas

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/schemas/experiment"
)

// MaxLabels is the most classes that the planted groups may have.
const MaxLabels = 4096

// Graph is a graph as it travels, with a row for each node.
type Graph struct {
	*graph.Graph
	// Planted holds each node's true group, or −1 where that is not known.
	Planted []int16
}

// NewGraph narrows the planted groups. If they are nil, none is known.
func NewGraph(g *graph.Graph, planted []int32) Graph {
	narrow := slices.Repeat([]int16{-1}, g.Nodes())
	for node, group := range planted {
		narrow[node] = int16(group)
	}
	return Graph{g, narrow}
}

// GraphBytes returns the size of the payload of such a graph, but for its framing.
func GraphBytes(nodes, edges int) int64 { return 6*int64(nodes) + 4*int64(edges) }

// Contents returns a hash of the edges, the planted groups and any names of the nodes.
func (g Graph) Contents(names ...string) uint64 {
	offsets, targets := g.Rows()
	return experiment.Hash(fmt.Appendf(nil, "%d %d %d %q", experiment.Hash(arrow.Uint32Traits.CastToBytes(offsets)),
		experiment.Hash(arrow.Uint32Traits.CastToBytes(targets)), experiment.Hash(arrow.Int16Traits.CastToBytes(g.Planted)), names))
}

func graphFields() []arrow.Field {
	return []arrow.Field{
		{Name: "neighbors", Type: arrow.ListOf(arrow.PrimitiveTypes.Uint32)},
		{Name: "planted", Type: arrow.PrimitiveTypes.Int16},
	}
}

// EncodeJob returns the payload of a job.
func EncodeJob(job Job, g Graph) ([]byte, error) {
	fields := graphFields()
	offsets, targets := g.Rows()
	values := wrap(arrow.PrimitiveTypes.Uint32, len(targets), arrow.Uint32Traits.CastToBytes(targets))
	return encode(job, fields, []arrow.Array{
		wrap(fields[0].Type, g.Nodes(), arrow.Uint32Traits.CastToBytes(offsets), values.Data()),
		wrap(fields[1].Type, g.Nodes(), arrow.Int16Traits.CastToBytes(g.Planted)),
	}, int(GraphBytes(g.Nodes(), g.Edges())))
}

// DecodeJob reads the payload of a job, in any number of record batches. An edge may be listed at
// either end or both, in any order. The caller checks the Job.
func DecodeJob(payload []byte) (Job, Graph, error) {
	var job Job
	var rows graphRows
	if err := decode(payload, &job, rows.add); err != nil {
		return Job{}, Graph{}, err
	}
	if len(rows.planted) == 0 {
		return Job{}, Graph{}, errors.New("the graph has no nodes")
	}
	if low, high := slices.Min(rows.planted), slices.Max(rows.planted); low < -1 || high >= MaxLabels {
		return Job{}, Graph{}, fmt.Errorf("planted runs from %d to %d: groups are from 0 to %d, and −1 is unknown", low, high, MaxLabels-1)
	}
	g, err := rows.graph()
	return job, Graph{g, rows.planted}, err
}

type graphRows struct {
	offsets, targets []uint32
	planted          []int16
}

func (r *graphRows) add(record arrow.Record) error {
	fields := graphFields()
	neighbors, err := column(record, fields[0])
	if err != nil {
		return err
	}
	planted, err := column(record, fields[1])
	if err != nil || record.NumRows() == 0 {
		return err
	}
	list := neighbors.(*array.List)
	offsets := list.Offsets()[:list.Len()+1]
	if offsets[0] < 0 || !slices.IsSorted(offsets) || int(offsets[list.Len()]) > list.ListValues().Len() {
		return errors.New("the offsets of column neighbors are out of order or out of range")
	}
	if r.offsets == nil {
		r.offsets = make([]uint32, 1, len(offsets))
	}
	shift := uint32(len(r.targets)) - uint32(offsets[0])
	for _, offset := range offsets[1:] {
		r.offsets = append(r.offsets, uint32(offset)+shift)
	}
	r.targets = extend(r.targets, list.ListValues().(*array.Uint32).Uint32Values()[offsets[0]:offsets[list.Len()]])
	r.planted = extend(r.planted, planted.(*array.Int16).Int16Values())
	return nil
}

// extend is append, but copies nothing the first time.
func extend[T any](values, more []T) []T {
	if len(values) == 0 {
		return slices.Clip(more)
	}
	return append(values, more...)
}

func (r *graphRows) graph() (*graph.Graph, error) {
	if g, err := graph.FromRows(r.offsets, r.targets); err == nil {
		return g, nil
	}
	edges := make([]graph.Edge, 0, len(r.targets))
	for u := range r.planted {
		for _, v := range r.targets[r.offsets[u]:r.offsets[u+1]] {
			edges = append(edges, graph.Edge{U: uint32(u), V: v})
		}
	}
	g, _, err := graph.New(len(r.planted), edges)
	return g, err
}
