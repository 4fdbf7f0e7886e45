package fit

import (
	"math/rand/v2"
	"slices"
)

// A real network is made of many small, tight clusters. EM moves one node at a time, and so leaves
// each cluster in the group where it began. In a coarser graph, a whole cluster is one node.

// A level is a graph whose nodes are clusters of the network's.
type level struct {
	adjacency
	weights []uint32 // the edges behind each entry of neighbors, or nil if there is one behind each
	totals  []clusterTotals
	// parents holds each cluster's place in the next level.
	parents []int32
}

// clusterTotals sums a cluster's nodes, their θ and their degrees, and the ends of the edges inside it.
type clusterTotals struct{ nodes, mass, degree, inside float64 }

func (a *adjacency) finestLevel(corrected bool) *level {
	l := &level{adjacency: *a, totals: make([]clusterTotals, a.nodes())}
	for node := range l.totals {
		l.totals[node] = clusterTotals{1, a.theta(node, corrected), a.degree(node), 0}
	}
	return l
}

// links counts the edges from some clusters to each of the sets that the others are in.
type links struct {
	edges []uint32
	sets  []int32 // those with any
}

func (k *links) add(l *level, cluster int, setOf []int32) {
	for at := l.offsets[cluster]; at < l.offsets[cluster+1]; at++ {
		set, weight := setOf[l.neighbors[at]], uint32(1)
		if l.weights != nil {
			weight = l.weights[at]
		}
		if k.edges[set] == 0 {
			k.sets = append(k.sets, set)
		}
		k.edges[set] += weight
	}
}

func (k *links) clear() {
	for _, set := range k.sets {
		k.edges[set] = 0
	}
	k.sets = k.sets[:0]
}

// coarsen sets the parents by the Louvain method's moves, and returns how many there are. A parent
// lies inside one of the groups, and holds at most the given share of the edges' ends.
func (l *level) coarsen(groups []int32, share float64, random *rand.Rand) (count int) {
	const passes = 3
	var ends float64
	parents, degrees := make([]int32, l.nodes()), make([]float64, l.nodes())
	for cluster, t := range l.totals {
		parents[cluster], degrees[cluster] = int32(cluster), t.degree
		ends += t.degree
	}
	order, k := random.Perm(l.nodes()), links{edges: make([]uint32, l.nodes())}
	for range passes {
		for _, cluster := range order {
			best, degree := parents[cluster], l.totals[cluster].degree
			degrees[best] -= degree
			k.add(l, cluster, parents)
			gain := func(parent int32) float64 { return float64(k.edges[parent]) - degree*degrees[parent]/ends }
			for _, parent := range k.sets {
				if gain(parent) > gain(best) && groups[parent] == groups[cluster] && degrees[parent]+degree <= share*ends {
					best = parent
				}
			}
			k.clear()
			parents[cluster] = best
			degrees[best] += degree
		}
	}

	places := slices.Repeat([]int32{-1}, l.nodes())
	for cluster, parent := range parents {
		if places[parent] < 0 {
			places[parent] = int32(count)
			count++
		}
		parents[cluster] = places[parent]
	}
	l.parents = parents
	return count
}

// next returns the graph of the parents.
func (l *level) next(count int) *level {
	members := make([][]int, count)
	for cluster, parent := range l.parents {
		members[parent] = append(members[parent], cluster)
	}
	next := &level{adjacency: adjacency{offsets: make([]uint32, count+1)}, totals: make([]clusterTotals, count)}
	k := links{edges: make([]uint32, count)}
	for parent := range members {
		sum := &next.totals[parent]
		for _, cluster := range members[parent] {
			t := l.totals[cluster]
			*sum = clusterTotals{sum.nodes + t.nodes, sum.mass + t.mass, sum.degree + t.degree, sum.inside + t.inside}
			k.add(l, cluster, l.parents)
		}
		sum.inside += float64(k.edges[parent])
		for _, other := range k.sets {
			if int(other) != parent {
				next.neighbors, next.weights = append(next.neighbors, uint32(other)), append(next.weights, k.edges[other])
			}
		}
		next.offsets[parent+1] = uint32(len(next.neighbors))
		k.clear()
	}
	return next
}
