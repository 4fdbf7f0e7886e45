package graphio

import (
	"errors"
	"strconv"
	"strings"
)

// A pajekReader reads Pajek's sections: *Vertices, then any of *Edges, *Arcs, their list forms, and
// *Matrix. A vertex's label is its attribute "label".
type pajekReader struct {
	rows
	*declaredGraph
	section string
	nodes   int // −1 before *Vertices
	// firstMode is the number of rows of a two-mode network, and cell a position in its matrix.
	firstMode, cell int
}

func readPajek(t *text, attribute string) (*Network, error) {
	r := pajekReader{rows: rows{text: t, separator: ' '}, declaredGraph: newDeclaredGraph(attribute), nodes: -1}
	for r.next() {
		if err := r.readRow(); err != nil {
			return nil, err
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	if r.nodes < 0 {
		return nil, errors.New("it has no line \"*Vertices N\", as a Pajek file must")
	}
	if err := r.endSection(); err != nil {
		return nil, err
	}
	return r.build(Numbered(1, r.nodes))
}

func (r *pajekReader) readRow() error {
	switch {
	case r.marked:
		return nil
	case len(r.fields[0]) > 0 && r.fields[0][0] == '*':
		return r.beginSection(strings.ToLower(string(r.fields[0])))
	}
	switch r.section {
	case "*vertices":
		return r.readVertex()
	case "*edges", "*arcs":
		if len(r.fields) < 2 {
			return errorAt(r.number, "%s lacks one end of its edge", excerpt(r.fields...))
		}
		if isNumber(string(r.field(2))) {
			r.weighted++
		}
		return r.readEdges(r.fields[1:2])
	case "*edgeslist", "*arcslist":
		return r.readEdges(r.fields[1:])
	case "*matrix":
		return r.readMatrixRow()
	case "*network":
		return errorAt(r.number, "%s comes before *Vertices", excerpt(r.fields...))
	}
	return nil
}

func (r *pajekReader) beginSection(name string) error {
	if err := r.endSection(); err != nil {
		return err
	}
	switch isEdges := isOneOf(name, "*edges *arcs *edgeslist *arcslist *matrix"); {
	case isOneOf(name, "*partition *vector *permutation *cluster *hierarchy"), name == "*vertices" && r.section == "*other":
		name = "*other" // a project file's other objects, each with a *Vertices line of its own
	case (name == "*network" || name == "*vertices") && r.nodes >= 0:
		return errorAt(r.number, "a second network begins: keep one in a file")
	case name == "*vertices":
		sizes, err := readSizes([][]byte{r.field(1)}, r.number)
		if err != nil {
			return err
		}
		r.nodes = sizes[0]
		if first, ok := plainNumber(r.field(2)); ok && int(first) < r.nodes {
			r.firstMode = int(first)
		}
		if err := checkClaim(r.number, r.nodes, 0); err != nil {
			return err
		}
	case isEdges && r.nodes < 0:
		return errorAt(r.number, "%s comes before *Vertices", excerpt(name))
	case !isEdges && name != "*network":
		return errorAt(r.number, "%s is not a section of a Pajek file", excerpt(name))
	}
	r.section, r.cell = name, 0
	return nil
}

func (r *pajekReader) endSection() error {
	if rows, columns := r.matrixShape(); r.section == "*matrix" && r.cell != rows*columns {
		return errorAt(r.number, "the matrix has %d entries, not %d × %d", r.cell, rows, columns)
	}
	return nil
}

func (r *pajekReader) readVertex() error {
	node, err := position(r.fields[0], r.nodes, r.number)
	for err == nil && len(r.fields) > 1 && len(r.ids) <= int(node) {
		_, err = r.beginNode()
	}
	if err != nil || len(r.fields) == 1 {
		return err
	}
	if r.labels[node] != "" {
		return errorAt(r.number, "vertex %d is given twice", node+1)
	}
	if r.strayQuote {
		return errorAt(r.number, "the quotes in %s do not enclose the label", excerpt(r.fields...))
	}
	r.setAttribute(int(node), "label", r.fields[1])
	return nil
}

// readEdges joins the row's first vertex to others.
func (r *pajekReader) readEdges(others [][]byte) error {
	u, err := position(r.fields[0], r.nodes, r.number)
	if err != nil {
		return err
	}
	if strings.HasPrefix(r.section, "*arcs") {
		r.directed += len(others)
	}
	for _, field := range others {
		v, err := position(field, r.nodes, r.number)
		if err == nil {
			err = r.add(u, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *pajekReader) matrixShape() (rows, columns int) {
	if r.firstMode > 0 {
		return r.firstMode, r.nodes - r.firstMode
	}
	return r.nodes, r.nodes
}

func (r *pajekReader) readMatrixRow() error {
	rows, columns := r.matrixShape()
	for _, field := range r.fields {
		if r.cell == rows*columns {
			return errorAt(r.number, "the matrix has more than %d × %d entries", rows, columns)
		}
		if err := r.addEntry(uint32(r.cell/columns), uint32(r.firstMode+r.cell%columns), [][]byte{field}, r.number); err != nil {
			return err
		}
		r.cell++
	}
	return nil
}

// position reads a node's number, from 1 to count, and returns it counted from 0.
func position(field []byte, count, line int) (uint32, error) {
	number, ok := plainNumber(field)
	if !ok {
		padded, err := strconv.ParseUint(string(cleanName(field)), 10, 31)
		number, ok = uint32(padded), err == nil
	}
	if !ok || number < 1 || int(number) > count {
		return 0, errorAt(line, "%s is not a number from 1 to %d, the size in the header", excerpt(field), count)
	}
	return number - 1, nil
}
