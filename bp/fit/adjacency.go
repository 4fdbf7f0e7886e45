package fit

import (
	"math"
	"math/rand/v2"

	"github.com/cavity/cavity/graph"
)

// An adjacency lists all the neighbors of each node.
type adjacency struct {
	offsets, neighbors []uint32
}

func newAdjacency(g *graph.Graph) *adjacency {
	next := g.Degrees()
	a := &adjacency{make([]uint32, g.Nodes()+1), make([]uint32, 2*g.Edges())}
	for node, degree := range next {
		next[node], a.offsets[node+1] = a.offsets[node], a.offsets[node]+degree
	}
	for u, v := range g.All() {
		a.neighbors[next[u]], a.neighbors[next[v]] = uint32(v), uint32(u)
		next[u]++
		next[v]++
	}
	return a
}

func (a *adjacency) nodes() int              { return len(a.offsets) - 1 }
func (a *adjacency) edges() float64          { return float64(len(a.neighbors) / 2) }
func (a *adjacency) of(node int) []uint32    { return a.neighbors[a.offsets[node]:a.offsets[node+1]] }
func (a *adjacency) degree(node int) float64 { return float64(a.offsets[node+1] - a.offsets[node]) }

// halves cuts each of q groups in two, and returns the half that each node is in. It smooths noise
// over the edges inside the groups, which tends to each group's second eigenvector. On the side −1
// it roughens the noise instead, which finds halves that are joined only to each other.
func (a *adjacency) halves(groups []int32, q int, s side, random *rand.Rand) []bool {
	const steps = 24
	n := a.nodes()
	inside := adjacency{make([]uint32, n+1), make([]uint32, 0, len(a.neighbors))}
	x, next := make([]float64, n), make([]float64, n)
	volumes := make([]float64, q)
	for node, group := range groups {
		for _, neighbor := range a.of(node) {
			if groups[neighbor] == group {
				inside.neighbors = append(inside.neighbors, neighbor)
			}
		}
		inside.offsets[node+1] = uint32(len(inside.neighbors))
		volumes[group] += inside.degree(node)
		x[node] = random.Float64() - 0.5
	}
	// Adding to each degree keeps the vector off dangling trees.
	extra := 1 + inside.edges()/float64(n)
	means := make([]float64, q)
	for range steps {
		clear(means)
		for node, group := range groups {
			means[group] += x[node] * inside.degree(node) / max(1, volumes[group])
		}
		for node, group := range groups {
			sum := -means[group] * inside.degree(node)
			for _, neighbor := range inside.of(node) {
				sum += x[neighbor]
			}
			next[node] = x[node]/2 + float64(s)*sum/(inside.degree(node)+extra)
		}
		x, next = next, x
	}
	upper := make([]bool, n)
	for node := range upper {
		upper[node] = x[node] > 0
	}
	return upper
}

// xLogRatio returns x ln(x/y), which is 0 at x = 0.
func xLogRatio(x, y float64) float64 {
	if x <= 0 || y <= 0 {
		return 0
	}
	return x * math.Log(x/y)
}
