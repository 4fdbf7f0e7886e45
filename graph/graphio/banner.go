package graphio

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/cavity/cavity/graph"
)

// A banner is what the comments above an edge list say about it. SNAP gives the direction. KONECT
// writes "% sym", "% asym" or "% bip", and on the next line may give edges, rows and columns.
type banner struct {
	directed, bipartite  bool
	sizesLine            int // 0 if no sizes are given
	edges, rows, columns int
}

func readBanner(data []byte) (b banner, err error) {
	konect := false
	for line := 1; line <= titleRows && len(data) > 0; line++ {
		size := afterLine(data, 0)
		comment := bytes.TrimSpace(data[:size])
		if data = data[size:]; len(comment) == 0 {
			continue
		}
		if !isMark(comment[0]) {
			break
		}
		words := append(bytes.Fields(comment[1:]), nil)
		switch kind := string(words[0]); {
		case comment[0] == '#':
			b.directed = b.directed || kind == "Directed"
		case isOneOf(kind, "sym asym bip"):
			konect, b.directed, b.bipartite = true, kind == "asym", kind == "bip"
		case konect && len(words) == 4 && isDigits(kind) && b.sizesLine == 0:
			sizes, err := readSizes(words[:3], line)
			if err != nil {
				return b, err
			}
			b.sizesLine, b.edges, b.rows, b.columns = line, sizes[0], sizes[1], sizes[2]
			return b, checkClaim(line, max(b.rows, b.columns), b.edges)
		}
	}
	return b, nil
}

// readSizes reads the counts that a header gives.
func readSizes(fields [][]byte, line int) ([]int, error) {
	sizes := make([]int, len(fields))
	for i, field := range fields {
		size, err := strconv.ParseUint(string(field), 10, 62)
		if err != nil {
			return nil, errorAt(line, "%s is not a count: the limits are %d nodes and %d edges", excerpt(field), graph.MaxNodes, graph.MaxEdges)
		}
		sizes[i] = int(size)
	}
	return sizes, nil
}

// checkClaim checks the sizes in a header before anything is allocated for them.
func checkClaim(line, nodes, edges int) error {
	if err := graph.CheckSize(nodes, edges); err != nil {
		return errorAt(line, "the header claims too much: %w", err)
	}
	return nil
}

// network numbers the nodes of a list of keys as the banner says, and builds the graph.
func (b banner) network(list *edgeList) (*Network, error) {
	if list.count < b.edges {
		return nil, errorAt(b.sizesLine, "the header gives %d edges but the file holds %d: fetch the whole file, or remove this line", b.edges, list.count)
	}
	if b.bipartite {
		return b.bipartiteNetwork(list)
	}
	names := list.sortNodes()
	network, err := list.network(names)
	if err == nil && len(names.texts) == 0 && int(names.numbers[len(names.numbers)-1]) <= b.rows {
		network.addNumbers(int(min(1, names.numbers[0])), b.rows)
	}
	return network, err
}

func (b banner) bipartiteNetwork(list *edgeList) (*Network, error) {
	if len(list.keys.texts) > 0 {
		return nil, fmt.Errorf("a bipartite KONECT file numbers its nodes, but this one names %s", excerpt(list.keys.texts[0]))
	}
	if err := checkClaim(b.sizesLine, b.rows+b.columns, 0); err != nil {
		return nil, err
	}
	// Each side is numbered as a list of its own.
	sides := [2]edgeList{{alone: append(list.alone, Numbered(1, b.rows).numbers...)}, {alone: Numbered(1, b.columns).numbers}}
	for _, part := range list.parts {
		for _, e := range part {
			sides[0].alone, sides[1].alone = append(sides[0].alone, e.U), append(sides[1].alone, e.V)
		}
	}
	left, leftPosition := sides[0].sortNumbers()
	right, rightPosition := sides[1].sortNumbers()
	for _, part := range list.parts {
		for i, e := range part {
			part[i] = graph.Edge{U: leftPosition(e.U), V: uint32(len(left)) + rightPosition(e.V)}
		}
	}
	return list.network(twoSides(left, right))
}

// twoSides names the nodes of a bipartite network, whose sides each count from 1, as L1, L2, … and
// R1, R2, ….
func twoSides(left, right []uint32) Names {
	texts := make([]string, 0, len(left)+len(right))
	for side, numbers := range [][]uint32{left, right} {
		for _, number := range numbers {
			texts = append(texts, "LR"[side:side+1]+strconv.Itoa(int(number)))
		}
	}
	return Names{texts: texts}
}
