package graph

import "fmt"

// New builds a graph of n nodes from edges in any order, given in one slice or several. It drops
// self-loops and repeated edges, and takes O(n + edges) time. A node outside 0 to n−1 is an error.
func New(n int, edges ...[]Edge) (*Graph, Dropped, error) {
	total := 0
	for _, part := range edges {
		total += len(part)
	}
	if err := CheckSize(n, total); err != nil {
		return nil, Dropped{}, err
	}

	// Counts go in two places late, so that filling the rows leaves the offsets in their place.
	offsets := make([]uint32, n+2)
	var dropped Dropped
	var last uint64
	canonical := true
	for _, part := range edges {
		for _, e := range part {
			low, high := min(e.U, e.V), max(e.U, e.V)
			if int(high) >= n {
				return nil, Dropped{}, fmt.Errorf("edge %d–%d names a node outside 0 to %d", e.U, e.V, n-1)
			}
			if low == high {
				dropped.Loops++
				continue
			}
			offsets[low+2]++
			key := uint64(low)<<32 | uint64(high)
			canonical = canonical && key > last
			last = key
		}
	}
	accumulate(offsets)

	g := &Graph{offsets[:n+1], make([]uint32, total-dropped.Loops)}
	if canonical {
		for _, part := range edges {
			for _, e := range part {
				if e.U != e.V {
					g.push(min(e.U, e.V), max(e.U, e.V))
				}
			}
		}
		return g, dropped, nil
	}
	if g.pushSorted(edges) {
		dropped.Repeats = g.dropRepeats()
	}
	return g, dropped, nil
}

func accumulate(counts []uint32) {
	var sum uint32
	for i, count := range counts {
		sum += count
		counts[i] = sum
	}
}

// push appends to a row that is being filled.
func (g *Graph) push(low, high uint32) {
	g.targets[g.offsets[low+1]] = high
	g.offsets[low+1]++
}

// pushSorted files the edges under their higher end first, so that each row fills in order.
// It reports whether there are repeats.
func (g *Graph) pushSorted(edges [][]Edge) (repeats bool) {
	below := Graph{make([]uint32, g.Nodes()+2), make([]uint32, g.Edges())}
	for _, part := range edges {
		for _, e := range part {
			if e.U != e.V {
				below.offsets[max(e.U, e.V)+2]++
			}
		}
	}
	accumulate(below.offsets)
	for _, part := range edges {
		for _, e := range part {
			if e.U != e.V {
				below.push(max(e.U, e.V), min(e.U, e.V))
			}
		}
	}

	lastHigh := make([]uint32, g.Nodes())
	for high := range uint32(g.Nodes()) {
		for _, low := range below.Above(int(high)) {
			repeats = repeats || lastHigh[low] == high
			lastHigh[low] = high
			g.push(low, high)
		}
	}
	return repeats
}

func (g *Graph) dropRepeats() int {
	var kept, start uint32
	for u := range g.Nodes() {
		last := uint32(u)
		for _, v := range g.targets[start:g.offsets[u+1]] {
			if v != last {
				g.targets[kept] = v
				kept++
			}
			last = v
		}
		start, g.offsets[u+1] = g.offsets[u+1], kept
	}
	repeats := len(g.targets) - int(kept)
	g.targets = g.targets[:kept]
	return repeats
}
