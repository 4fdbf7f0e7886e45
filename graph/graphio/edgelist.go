package graphio

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/cavity/cavity/graph"
)

// An edgeReader reads the rows of an edge list.
type edgeReader struct {
	*rows
	layout
	list edgeList
	// lastWords is the last line with a name other than a number.
	lastWords, linesWithWords int
}

func readEdgeList(t *text, options Options) (*Network, error) {
	banner, err := readBanner(t.rest)
	if err != nil {
		return nil, err
	}
	rows, sample := openTable(t, options.Separator)
	if line := findLabeledMatrix(sample); line > 0 && options.Columns == nil {
		return nil, errMatrix(line)
	}
	r := edgeReader{rows: rows}
	if r.layout, err = findLayout(sample, rows.separator, options); err != nil {
		return nil, err
	}
	for r.line < r.firstLine && r.next() { // past the title and the header
	}
	if r.numeric && r.source == 0 && r.target == 1 {
		if err := readPlain(t, r.separator, options.Threads, &r.list); err != nil {
			return nil, err
		}
	}
	for r.next() {
		if err := r.readRow(); err != nil {
			return nil, err
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	if err := r.checkWhole(sample, options); err != nil {
		return nil, err
	}
	if r.weighted {
		r.list.weighted = r.list.count
	}
	if r.directed || banner.directed {
		r.list.directed = r.list.count
	}
	network, err := banner.network(&r.list)
	if err == nil && options.Columns == nil {
		r.noteGuesses(network, sample, options.Header == "")
	}
	return network, err
}

// noteGuesses tells the user what the layout took on trust.
func (r *edgeReader) noteGuesses(network *Network, sample []sampleRow, foundHeader bool) {
	skipped := slices.DeleteFunc(slices.Clone(sample), func(row sampleRow) bool { return row.line >= r.firstLine || row.marked })
	if len(skipped) == 0 {
		return
	}
	switch last := skipped[len(skipped)-1]; {
	case len(skipped) > 1:
		network.note("took lines %d to %d as a title and a header", skipped[0].line, last.line)
	case foundHeader && !namesEnds(last.cells):
		network.note("took line %d, %s, as a header", last.line, excerpt(last.cells...))
	}
	if len(r.header) > 2 && !namesEnds(r.header) {
		network.note("took the columns %s and %s as the edges' ends: --columns picks others", excerpt(r.header[r.source]), excerpt(r.header[r.target]))
	}
}

func (r *edgeReader) readRow() error {
	if r.numeric && r.separator == '\t' && len(r.fields) == 1 && bytes.IndexByte(r.fields[0], ' ') > 0 {
		r.split(r.fields[0], ' ') // a line typed with a space, among tabs
	}
	source, target := r.field(r.source), r.field(r.target)
	if r.marked && r.source == 0 && (!r.numeric || !isMissing(string(source))) {
		fits := len(r.fields) >= 2 && len(r.fields) <= r.width
		if fits && !r.markedNames && !r.numeric {
			return errorAt(r.number, "%s could be a comment or an edge: put a space after the %c of a comment, or quotes around a name", excerpt(r.fields...), source[0])
		}
		if !r.markedNames || !fits && r.header == nil {
			return nil
		}
	}
	if r.source < len(r.header) && string(source) == r.header[r.source] && r.target < len(r.header) && string(target) == r.header[r.target] {
		return nil // files were joined, each with its header
	}
	if len(source) == 0 || len(target) == 0 && len(r.fields) > r.source+1 {
		return errorAt(r.number, "%s lacks one end of its edge, in column %d or %d: fill it in or remove the row", excerpt(r.fields...), r.source+1, r.target+1)
	}
	if !r.numeric && len(r.fields) > r.width {
		if extra := string(r.fields[r.width]); !isRemark(extra) && (r.header != nil || !isNumber(extra)) {
			return errorAt(r.number, "%s has %d fields where other rows have %d: put quotes around a name that holds %q, or # before a title", excerpt(r.fields...), len(r.fields), r.width, r.separator)
		}
	}
	u, err := r.key(source)
	if err != nil {
		return err
	}
	if len(target) == 0 {
		r.list.alone = append(r.list.alone, u)
		return graph.CheckSize(len(r.list.alone), 0)
	}
	v, err := r.key(target)
	if err != nil {
		return err
	}
	return r.list.add(u, v)
}

// key returns a name's key, and checks the name when it is new.
func (r *edgeReader) key(name []byte) (uint32, error) {
	if r.numeric {
		name, _, _ = bytes.Cut(name, []byte(" #"))
	}
	known := len(r.list.keys.texts)
	key := r.list.keys.key(name)
	if key < textKey {
		return key, nil
	}
	if r.numeric && r.lastWords != r.number && !isNumber(r.list.keys.name(key)) {
		r.lastWords = r.number
		r.linesWithWords++
	}
	if len(r.list.keys.texts) == known {
		return key, nil
	}
	switch text := r.list.keys.name(key); {
	case r.strayQuote && text[0] == '"' && strings.Count(text, `"`) == 1, strings.ContainsAny(text, "\r\n"):
		return 0, errorAt(r.number, "the quote in %s is not closed on its line", excerpt(text))
	case strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\t' }):
		return 0, errorAt(r.number, "the name %s holds a control character: remove it", excerpt(text))
	case r.numeric && isMissing(text):
		return 0, errorAt(r.number, "%s stands where a node's number belongs: fill it in or remove the row", excerpt(text))
	case r.numeric && isDigit(text[0]) && strings.ContainsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || c == ',' || c == ';' }):
		return 0, errorAt(r.number, "%s is not one number: use the separator %q throughout, and none inside a number", excerpt(text), r.separator)
	case isNumber(text) && strings.Contains(text, "E+"):
		return 0, errorAt(r.number, "%s is a name that a spreadsheet has rounded: format the column as text and save it again", excerpt(text))
	}
	return key, nil
}

// checkWhole refuses the misreadings that show only once every row is in.
func (r *edgeReader) checkWhole(sample []sampleRow, options Options) error {
	if r.list.count == 0 && (len(r.list.alone) == 0 || r.header != nil) {
		return errors.New("it holds no edges: an edge list has two node names on each line")
	}
	if r.list.count == 0 && len(r.list.keys.texts) > 0 {
		return errorAt(sample[0].line, "no line holds two names: put a space, tab, comma or semicolon between them, or pass --separator")
	}
	if r.linesWithWords == 1 && r.list.count >= 10 && options.Header != "no" {
		return errorAt(r.lastWords, "the names here are not numbers, though all others are: remove a total or a note, or pass --header no to read every line as data")
	}
	if options.Header != "" || options.Columns != nil {
		return nil
	}
	if r.isMatrix(sample) {
		return errMatrix(sample[0].line)
	}
	first := slices.IndexFunc(sample, func(row sampleRow) bool { return !row.marked })
	if r.firstLine == 0 && first >= 0 && (r.isCounts(sample[first]) || r.isStranger(sample[first], sample[first+1:])) {
		return errorAt(sample[first].line, "%s could be a header or data: pass --header yes or --header no, or begin the file with the line \"source%ctarget\"", excerpt(sample[first].cells...), r.separator)
	}
	return nil
}

// isCounts reports whether the first row could be the numbers of nodes and edges.
func (r *edgeReader) isCounts(first sampleRow) bool {
	nodes, _ := plainNumber([]byte(first.cell(0)))
	edges, _ := plainNumber([]byte(first.cell(len(first.cells) - 1)))
	if int(edges) != r.list.count-1 || edges < 10 {
		return false
	}
	return r.countEdges(func(key uint32) bool { return key > nodes }) <= 1
}

// isStranger reports whether the first row's names are words that come nowhere else and resemble
// no other name, as a header's or a title's do.
func (r *edgeReader) isStranger(first sampleRow, rest []sampleRow) bool {
	if r.numeric || len(rest) < 4 || len(first.cell(0)) < 2 ||
		slices.ContainsFunc(rest, func(other sampleRow) bool { return sharesName(first, other, stem) }) {
		return false
	}
	u := r.list.keys.key([]byte(first.cells[0]))
	v, ownEdges := u, 0
	if len(first.cells) > 1 {
		v, ownEdges = r.list.keys.key([]byte(first.cells[1])), 1
	}
	return r.countEdges(func(key uint32) bool { return key == u || key == v }) == ownEdges
}

// countEdges counts the edges of which an end passes a test.
func (r *edgeReader) countEdges(test func(key uint32) bool) (count int) {
	for _, part := range r.list.parts {
		for _, e := range part {
			if test(e.U) || test(e.V) {
				count++
			}
		}
	}
	return count
}
