package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/sbm"
)

// maxGridEntries bounds the entries of all the points' affinity matrices together.
const maxGridEntries = 20_000_000

// Grid is the model block of a file: the family's parameters, or Sizes and Affinity.
// Its points are the product of the lists.
type Grid struct {
	N, Q              []int
	C, Epsilon, Delta []float64
	Coloring          bool

	Sizes    []float64
	Affinity [][]float64

	DegreeCorrected bool
}

func (r *reader) grid(g *Grid) decoder {
	return r.mapping(map[string]decoder{
		"n": into(&g.N, r.countAxis(graph.MaxNodes)),
		"q": into(&g.Q, r.countAxis(sbm.MaxGroups)),
		"c": into(&g.C, r.axis),
		"epsilon": func(node ast.Node) (err error) {
			if g.Epsilon, g.Coloring = nil, isWord(node, "coloring"); g.Coloring {
				return nil
			}
			if g.Epsilon, err = r.axis(node); err != nil && node.Type() == ast.StringType {
				return fmt.Errorf("%w, or the word coloring", err)
			}
			return err
		},
		"delta":            into(&g.Delta, r.axis),
		"sizes":            into(&g.Sizes, listOf(r, number)),
		"affinity":         into(&g.Affinity, listOf(r, listOf(r, number))),
		"degree_corrected": into(&g.DegreeCorrected, boolean),
	})
}

func (g Grid) isExplicit() bool { return g.Sizes != nil || g.Affinity != nil }

func (g Grid) hasFamilyKeys() bool {
	return g.C != nil || g.Epsilon != nil || g.Delta != nil || g.Coloring
}

// hasParameters reports whether the grid gives more than n and q.
func (g Grid) hasParameters() bool { return g.isExplicit() || g.hasFamilyKeys() }

func (g Grid) checkKeys() error {
	if g.isExplicit() {
		switch {
		case g.hasFamilyKeys():
			return errors.New("give either c, epsilon and delta, or sizes and affinity, not both")
		case g.Sizes == nil || g.Affinity == nil:
			return errors.New("sizes and affinity go together: give both")
		case g.Q != nil && !slices.Equal(g.Q, []int{len(g.Sizes)}):
			return fmt.Errorf("q is %v but there are %d sizes: leave q out", g.Q, len(g.Sizes))
		}
		return nil
	}
	const help = "give q, c and epsilon (c_in − c_out, or the word coloring), or sizes and affinity"
	switch {
	case g.Q == nil:
		return errors.New("q is missing: " + help)
	case g.C == nil:
		return errors.New("c is missing: " + help)
	case g.Epsilon == nil && !g.Coloring:
		return errors.New("epsilon is missing: " + help)
	}
	return nil
}

// size returns the number of points, before equal ones are merged.
func (g Grid) size() float64 {
	size := 1.0
	for _, count := range []int{len(g.N), len(g.Q), len(g.C), len(g.Epsilon), len(g.Delta)} {
		size *= float64(max(count, 1))
	}
	return size
}

// points expands the grid, and merges the points whose models are equal.
func (g Grid) points() ([]Point, error) {
	if err := g.checkKeys(); err != nil {
		return nil, err
	}
	q := float64(max(len(g.Sizes), slices.Max(orElse(g.Q, 1))))
	if limit := min(MaxPoints, maxGridEntries/(q*q)); g.size() > limit {
		return nil, fmt.Errorf("the grid has %.0f points, and the limit is %.0f: use fewer values or larger steps", g.size(), limit)
	}
	var points []Point
	seen := map[uint64]bool{}
	for i := range int(g.size()) {
		p, err := g.point(i)
		if err != nil {
			return nil, err
		}
		if !seen[p.ID] {
			seen[p.ID] = true
			points = append(points, p)
		}
	}
	return points, nil
}

// point returns the i-th point. Epsilon varies fastest, then c, delta, q and n.
func (g Grid) point(i int) (Point, error) {
	f := sbm.Family{Coloring: g.Coloring}
	f.Epsilon, f.C, f.Delta = pick(g.Epsilon, &i), pick(g.C, &i), pick(g.Delta, &i)
	f.Q, f.N = pick(g.Q, &i), pick(g.N, &i)
	// A model for a given graph has no n yet, and is checked at one where any mean degree in use is valid.
	const anyN = 100_000
	f.N = cmp.Or(f.N, anyN)
	if !g.isExplicit() {
		return NewPoint(f)
	}
	m := sbm.Model{N: f.N, Sizes: g.Sizes, Affinity: g.Affinity}
	if err := m.Validate(); err != nil {
		return Point{}, err
	}
	return ModelPoint(m, m.Q()), nil
}

// pick takes the next digit of a mixed-radix index.
func pick[T any](values []T, index *int) (value T) {
	if len(values) > 0 {
		value = values[*index%len(values)]
		*index /= len(values)
	}
	return value
}

func orElse[T any](values []T, fallback T) []T {
	if values == nil {
		return []T{fallback}
	}
	return values
}

// Points returns the points of the grid. If the experiment names files, its points are these
// applied to each file with OnGraph.
func (e *Experiment) Points() ([]Point, error) {
	if len(e.Files) == 0 || e.Model.hasParameters() {
		return e.Model.points()
	}
	var points []Point
	for _, q := range e.Model.Q {
		points = append(points, ModelPoint(sbm.Model{}, q))
	}
	return points, nil
}
