package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/sbm"
)

// blocks is all that the likelihood depends on, once the nodes are in groups.
type blocks struct {
	nodes  []float64   // n_a
	masses []float64   // Σ θ_i over the group, which is n_a in the plain model
	edges  [][]float64 // e_ab counts ends, so an edge inside a group counts twice
}

func newBlocks(q int) blocks {
	return blocks{make([]float64, q), make([]float64, q), square(q)}
}

// theta returns a node's θ_i.
func (a *adjacency) theta(node int, corrected bool) float64 {
	if corrected {
		return a.degree(node) * float64(a.nodes()) / float64(len(a.neighbors))
	}
	return 1
}

// count returns the blocks of a partition into q groups.
func (a *adjacency) count(groups []int32, q int, corrected bool) blocks {
	b := newBlocks(q)
	for node, group := range groups {
		b.nodes[group]++
		b.masses[group] += a.theta(node, corrected)
		row := b.edges[group]
		for _, neighbor := range a.of(node) {
			row[groups[neighbor]]++
		}
	}
	return b
}

// expect returns the blocks that a run of EM expects. Unlike those of its most probable groups,
// they do not take noise for structure.
func (a *adjacency) expect(r *bp.Result, corrected bool) blocks {
	b := newBlocks(r.Model.Q())
	for node := range a.nodes() {
		theta := a.theta(node, corrected)
		for group, p := range r.Marginal(node) {
			b.nodes[group] += float64(p)
			b.masses[group] += theta * float64(p)
		}
	}
	for x, row := range r.Model.Affinity {
		for y, c := range row {
			b.edges[x][y] = c * b.masses[x] * b.masses[y] / float64(a.nodes())
		}
	}
	return b
}

// model returns the parameters that fit the blocks, moved a fraction blur of the way to no
// structure. EM multiplies an affinity, and so could never raise one from 0.
func (b blocks) model(blur float64) sbm.Model {
	q, n := len(b.nodes), floats.Sum(b.nodes)
	var meanDegree float64
	for _, row := range b.edges {
		meanDegree += floats.Sum(row) / n
	}
	m := sbm.Model{Sizes: make([]float64, q), Affinity: square(q)}
	for x := range q {
		m.Sizes[x] = (b.nodes[x] + 1) / (n + float64(q))
		for y := range x + 1 {
			c := meanDegree
			if pairs := b.masses[x] * b.masses[y]; pairs > 1e-6 {
				c = blur*meanDegree + (1-blur)*n*b.edges[x][y]/pairs
			}
			m.Affinity[x][y], m.Affinity[y][x] = c, c
		}
	}
	return m
}

// mergePlaces joins the two groups whose union loses the least likelihood, until q are left, and
// returns each group's place among those. With sizes, the loss includes Σ n_a ln γ_a,
// which is right where the groups are sharp and favors large ones where they are not.
func (b blocks) mergePlaces(q int, sizes bool) []int32 {
	k := len(b.nodes)
	work := blocks{slices.Clone(b.nodes), slices.Clone(b.masses), square(k)}
	for x, row := range b.edges {
		copy(work.edges[x], row)
	}
	alive, owner, losses := identity(k), identity(k), square(k)
	for x := range k {
		for y := range x {
			losses[x][y] = work.loss(x, y, sizes)
		}
	}
	for len(alive) > q {
		from, into := alive[1], alive[0]
		for i, x := range alive {
			for _, y := range alive[:i] {
				if losses[x][y] < losses[from][into] {
					from, into = x, y
				}
			}
		}
		work.join(from, into)
		alive = slices.DeleteFunc(alive, func(x int) bool { return x == from })
		for x := range owner {
			if owner[x] == from {
				owner[x] = into
			}
		}
		// The losses of other pairs change too, but little.
		for _, x := range alive {
			losses[max(x, into)][min(x, into)] = work.loss(x, into, sizes)
		}
	}

	places := make([]int32, k)
	for x := range places {
		places[x] = int32(slices.Index(alive, owner[x]))
	}
	return places
}

// joined adds each group to its place among q groups.
func (b blocks) joined(places []int32, q int) blocks {
	result := newBlocks(q)
	for x, place := range places {
		result.nodes[place] += b.nodes[x]
		result.masses[place] += b.masses[x]
		for y, other := range places {
			result.edges[place][other] += b.edges[x][y]
		}
	}
	return result
}

// loss is the likelihood that joining two groups loses.
func (b blocks) loss(x, y int, sizes bool) (loss float64) {
	// apart is the gain from fitting the amounts u and v each to its own mass, over fitting their sum.
	mx, my := b.masses[x], b.masses[y]
	apart := func(u, v float64) float64 { return xLogRatio(u, mx) + xLogRatio(v, my) - xLogRatio(u+v, mx+my) }
	ex, ey := b.edges[x], b.edges[y]
	for z := range ex {
		if z != x && z != y {
			loss += apart(ex[z], ey[z])
		}
	}
	loss += (xLogRatio(ex[x], mx*mx)+xLogRatio(ey[y], my*my)-xLogRatio(ex[x]+2*ex[y]+ey[y], (mx+my)*(mx+my)))/2 + xLogRatio(ex[y], mx*my)
	if n := b.nodes[x] + b.nodes[y]; sizes {
		loss += xLogRatio(b.nodes[x], n) + xLogRatio(b.nodes[y], n)
	}
	if min(b.nodes[x], b.nodes[y]) < 0.5 {
		return -math.MaxFloat64 // an empty group goes first
	}
	return loss
}

func (b blocks) join(from, into int) {
	b.nodes[into] += b.nodes[from]
	b.masses[into] += b.masses[from]
	floats.Add(b.edges[into], b.edges[from])
	clear(b.edges[from])
	for _, row := range b.edges {
		row[into], row[from] = row[into]+row[from], 0
	}
}

func square(q int) [][]float64 { return rectangle(q, q) }

func rectangle(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}
