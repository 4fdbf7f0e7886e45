package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/bp"
)

const (
	largestCluster = 0.5 // of an average group, so that there are enough to deal out
	mostDeals      = 64
)

// moveClusters coarsens the graph level by level, and on the way back moves whole clusters to the
// groups where they fit best. It goes on from an earlier fit, or with none from many random deals.
func moveClusters(from *bp.Result) start {
	return func(ctx context.Context, a attempt) (guess, error) {
		groups := make([]int32, a.nodes())
		if from != nil {
			groups = from.Groups()
		}
		levels := []*level{a.finestLevel(a.corrected)}
		top := levels[0]
		for {
			count := top.coarsen(groups, largestCluster/float64(a.q), a.random)
			if count > top.nodes()*19/20 || ctx.Err() != nil {
				break
			}
			coarser := make([]int32, count)
			for cluster, parent := range top.parents {
				coarser[parent] = groups[cluster]
			}
			top, groups = top.next(count), coarser
			levels = append(levels, top)
		}

		if from == nil {
			groups = top.bestDeal(a.q, len(a.neighbors), a.random)
		}
		// The nodes themselves are left to EM.
		for i := len(levels) - 1; i > 0; i-- {
			levels[i].settle(groups, a.q, a.random)
			finer := make([]int32, levels[i-1].nodes())
			for cluster, parent := range levels[i-1].parents {
				finer[cluster] = groups[parent]
			}
			groups = finer
		}
		return a.partition(groups, a.q), ctx.Err()
	}
}

// bestDeal settles random deals of the clusters into q groups, as many as take about the given
// work, and returns the best.
func (l *level) bestDeal(q, work int, random *rand.Rand) (best []int32) {
	highest := math.Inf(-1)
	for range min(max(work/(len(l.neighbors)+l.nodes()*q*q), 1), mostDeals) {
		groups := make([]int32, l.nodes())
		for turn, cluster := range random.Perm(l.nodes()) {
			groups[cluster] = int32(turn % q)
		}
		if likelihood := l.settle(groups, q, random); likelihood > highest {
			best, highest = groups, likelihood
		}
	}
	return best
}

// settle moves each cluster to its best group until few move, and returns the log-likelihood, less a constant:
//
//	½ Σ_ab e_ab ln e_ab − Σ_a e_a ln (Σ θ_i over a) + Σ_a n_a ln n_a
func (l *level) settle(groups []int32, q int, random *rand.Rand) (likelihood float64) {
	const mostPasses = 8
	b, degrees, k := newBlocks(q), make([]float64, q), links{edges: make([]uint32, q)}
	// place adds a cluster to a group, or takes it out, with its side of the edges to other clusters.
	place := func(t clusterTotals, group int32, sign float64) {
		b.nodes[group] += sign * t.nodes
		b.masses[group] += sign * t.mass
		degrees[group] += sign * t.degree
		b.edges[group][group] += sign * t.inside
		for _, other := range k.sets {
			b.edges[group][other] += sign * float64(k.edges[other])
		}
	}
	move := func(t clusterTotals, group int32, sign float64) {
		place(t, group, sign)
		for _, other := range k.sets {
			b.edges[other][group] += sign * float64(k.edges[other])
		}
	}
	rise := func(x, by float64) float64 { return xLogRatio(x+by, 1) - xLogRatio(x, 1) }
	gain := func(t clusterTotals, group int32) float64 {
		row, mass, degree := b.edges[group], b.masses[group], degrees[group]
		gain := rise(row[group], t.inside+2*float64(k.edges[group]))/2 + rise(b.nodes[group], t.nodes) -
			(degree+t.degree)*math.Log(mass+t.mass) + degree*math.Log(mass)
		for _, other := range k.sets {
			if other != group {
				gain += rise(row[other], float64(k.edges[other]))
			}
		}
		return gain
	}
	for cluster, group := range groups {
		k.add(l, cluster, groups)
		place(l.totals[cluster], group, +1)
		k.clear()
	}

	order := random.Perm(l.nodes())
	for pass, moved := 0, l.nodes(); pass < mostPasses && moved > l.nodes()/200; pass++ {
		moved = 0
		for _, cluster := range order {
			t, best := l.totals[cluster], groups[cluster]
			k.add(l, cluster, groups)
			// A group keeps its last cluster, and a cluster goes only where it has edges.
			if degrees[best] > t.degree && slices.ContainsFunc(k.sets, func(group int32) bool { return group != best }) {
				move(t, best, -1)
				highest := gain(t, best)
				for _, group := range k.sets {
					if g := gain(t, group); g > highest {
						best, highest = group, g
					}
				}
				move(t, best, +1)
			}
			if k.clear(); best != groups[cluster] {
				groups[cluster] = best
				moved++
			}
		}
	}

	for group, row := range b.edges {
		for _, edges := range row {
			likelihood += xLogRatio(edges, b.masses[group]*b.masses[group]) / 2
		}
		likelihood += xLogRatio(b.nodes[group], floats.Sum(b.nodes))
	}
	return likelihood
}
