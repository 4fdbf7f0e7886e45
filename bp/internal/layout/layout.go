// Package layout arranges a graph for the kernel. The result depends on the graph alone.
//
// A sweep goes through stages. No two nodes of a stage are neighbors, so they can be updated at
// once, by lanes and by threads, with the same result as one after another. A stage is cut into
// chunks, which threads share out, and a chunk into blocks of 16 nodes of about equal degree.
//
// An edge has one slot, not one for each direction: a node reads its neighbor's message from the
// slot and writes its own over it, and the neighbor does the same in its turn. Slots are numbered
// from 1 in the order in which a sweep first meets them, so that half of all accesses are sequential.
package layout

import (
	"github.com/cavity/cavity/bp/internal/kernel"
	"github.com/cavity/cavity/graph"
)

// Layout is a graph in the order of a sweep. Each list of boundaries ends with one past the last.
type Layout struct {
	Stages []int   // each stage's first chunk
	Chunks []int   // each chunk's first block
	Blocks []Block // with one more, that ends the last block's rows

	Degrees []kernel.Ints  // by block; −1 in a lane with no node
	Slots   []kernel.Slots // by row; 0 in a lane with no edge
	Places  []Place        // by node
	MaxRows int

	graph *graph.Graph
}

// Block is 16 nodes side by side, or a hub: one node with its edges spread over the lanes.
type Block struct {
	Row     uint32 // its first row
	Visited uint32 // the highest slot of the earlier blocks
	Hub     bool
}

// Place is a node's block and lane.
type Place uint32

// Block returns the number of the node's block.
func (p Place) Block() int { return int(p / kernel.Lanes) }

// Lane returns the node's lane.
func (p Place) Lane() int { return int(p % kernel.Lanes) }

// cursor says where a node's next edge goes: at a position among the rows' lanes, and, if the
// sweep meets that edge here first, in a slot.
type cursor struct{ position, step, slot uint32 }

// New lays a graph out in O(nodes + edges) time.
func New(g *graph.Graph) *Layout {
	l := &Layout{graph: g, Places: make([]Place, g.Nodes())}
	cursors := l.arrange()
	l.Slots = kernel.Allocate[kernel.Slots](l.Rows() + kernel.Ahead)
	for u := range cursors {
		here := cursors[u]
		for _, v := range g.Above(u) {
			there := &cursors[v]
			slot, first := there.slot, uint32(0)
			if here.position < there.position {
				slot, first = here.slot, 1
			}
			here.slot += first
			there.slot += 1 - first
			l.Slots[here.position/kernel.Lanes][here.position%kernel.Lanes] = slot
			l.Slots[there.position/kernel.Lanes][there.position%kernel.Lanes] = slot
			here.position += here.step
			there.position += there.step
		}
	}
	return l
}

// Rows returns the number of rows.
func (l *Layout) Rows() int { return int(l.Blocks[len(l.Blocks)-1].Row) }

// Select points a frame at a block.
func (l *Layout) Select(f *kernel.Frame, block int) {
	b := l.Blocks[block]
	f.Block, f.Row, f.Rows, f.Visited = block, int(b.Row), int(l.Blocks[block+1].Row-b.Row), b.Visited
}

// EachEdge calls visit for each edge in the order of Graph.All, with its slot and whether a sweep
// meets its lower end first.
func (l *Layout) EachEdge(visit func(slot uint32, lowerFirst bool)) {
	seen := make([]int, l.graph.Nodes())
	for u, v := range l.graph.All() {
		block := l.Blocks[l.Places[u].Block()]
		row, lane := seen[u], l.Places[u].Lane()
		if block.Hub {
			row, lane = seen[u]/kernel.Lanes, seen[u]%kernel.Lanes
		}
		visit(l.Slots[int(block.Row)+row][lane], l.Places[u] < l.Places[v])
		seen[u]++
		seen[v]++
	}
}

// Directed returns rows that give each direction of an edge its own slot, from 2 to 2·edges+1:
// the ones that nodes read, and the ones that they write.
func (l *Layout) Directed() (from, to []kernel.Slots) {
	from, to = kernel.Allocate[kernel.Slots](len(l.Slots)), kernel.Allocate[kernel.Slots](len(l.Slots))
	for b, block := range l.Blocks[:len(l.Degrees)] {
		for row := block.Row; row < l.Blocks[b+1].Row; row++ {
			in, out := &from[row], &to[row]
			for lane, slot := range &l.Slots[row] {
				var first uint32
				if slot > block.Visited {
					first = 1
				}
				present := min(slot, 1)
				in[lane], out[lane] = 2*slot+first, (2*slot+1-first)*present
			}
		}
	}
	return from, to
}
