package graphio

import (
	"slices"
	"strconv"

	"github.com/cavity/cavity/graph"
)

// An adjacency matrix would pass for an edge list with more columns, so it is looked for and refused.

// narrowestMatrix is one more column than an edge and its weight take.
const narrowestMatrix = 4

func errMatrix(line int) error {
	return errorAt(line, "the rows look like an adjacency matrix: write one edge a line, or pass --columns 1,2 if they are edges")
}

// findLabeledMatrix returns the line that names each column as the rows below name themselves, or 0.
func findLabeledMatrix(sample []sampleRow) int {
	for at, r := range sample[:min(len(sample), titleRows)] {
		body := sample[at+1:]
		names := r.cells[min(1, len(r.cells)):]
		if len(body) > 0 && len(body[0].cells) > len(r.cells) { // R writes no cell in the corner
			names = r.cells
		}
		square := len(body) == len(names) || len(body) < len(names) && len(sample) == sampleRows
		if len(names)+1 >= narrowestMatrix && square &&
			slices.EqualFunc(body, names[:len(body)], func(row sampleRow, name string) bool { return row.cell(0) == name }) {
			return r.line
		}
	}
	return 0
}

// isMatrix reports whether a table that has been read is numbers that form a square, give or take a
// row or a column of labels, or of which those taken for the edges' targets are all 0 or 1.
func (r *edgeReader) isMatrix(sample []sampleRow) bool {
	last := sample[len(sample)-1].cells
	if namesEnds(r.header) || len(last) < narrowestMatrix || slices.ContainsFunc(last[1:], func(cell string) bool { return !isNumber(cell) }) {
		return false
	}
	excess := len(last) - r.list.count
	labeled := excess == 1 && r.header != nil || excess == -1 && sample[0].cell(len(last)-1) == strconv.Itoa(len(last)-1)
	return excess == 0 || labeled || r.list.count >= narrowestMatrix && !slices.ContainsFunc(r.list.parts, func(part []graph.Edge) bool {
		return slices.ContainsFunc(part, func(e graph.Edge) bool { return e.V > 1 })
	})
}
