package sbm

import (
	"math"
	"math/rand/v2"

	"github.com/cavity/cavity/graph"
)

// Sample draws a graph and returns it with each node's planted group, in O(N + edges + q²) time.
// Groups have exactly the sizes of Counts, and their nodes are shuffled. The same seed always gives
// the same graph. A model that fails Validate is an error.
func (m Model) Sample(seed uint64) (*graph.Graph, []int32, error) {
	if err := m.Validate(); err != nil {
		return nil, nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0x5b3))

	planted := make([]int32, 0, m.N)
	members := make([][]uint32, m.Q())
	for a, count := range m.Counts() {
		members[a] = make([]uint32, 0, count)
		for range count {
			planted = append(planted, int32(a))
		}
	}
	random.Shuffle(m.N, func(i, j int) { planted[i], planted[j] = planted[j], planted[i] })
	for node, a := range planted {
		members[a] = append(members[a], uint32(node))
	}

	expected := m.ExpectedEdges()
	edges := make([]graph.Edge, 0, int(expected+6*math.Sqrt(expected)))
	for a := range members {
		for b := range a + 1 {
			edges = appendEdges(edges, members[a], members[b], a == b, m.Affinity[a][b]/float64(m.N), random)
		}
	}
	g, _, err := graph.New(m.N, edges)
	return g, planted, err
}

// appendEdges joins each pair of a row and a column with probability p, by skipping a geometric
// number of pairs at a time. Within one group, whose nodes it sets in a ring, row r holds the pairs
// that are r+1 apart: that lists each pair once, and needs no square root to find the row.
func appendEdges(edges []graph.Edge, rows, columns []uint32, sameGroup bool, p float64, random *rand.Rand) []graph.Edge {
	if p == 0 {
		return edges
	}
	meanSkip := -1 / math.Log1p(-p)
	width := uint64(len(columns))
	pairs := uint64(len(rows)) * width
	if sameGroup {
		pairs = (pairs - width) / 2
	}
	for at := uint64(0); ; at++ {
		// Compared as a float, because a skip at a tiny rate overflows an integer.
		skip := random.ExpFloat64() * meanSkip
		if !(skip < float64(int64(pairs-at))) {
			return edges
		}
		at += uint64(int64(skip))
		row, column := at/width, at%width
		if sameGroup {
			row += column + 1
			row -= width & uint64(int64(width-1-row)>>63) // modulo width, with no branch to mispredict
		}
		edges = append(edges, graph.Edge{U: rows[row], V: columns[column]})
	}
}
