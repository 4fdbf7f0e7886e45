package graphio

import (
	"fmt"
	"slices"
	"strings"
)

// Words in the names of columns, as keyword gives them.
const (
	sourceWords = "source src from start origin sender citing tail"
	targetWords = "target tgt trg dst dest destination to end receiver recipient cited head"
	weightWords = "weight weights w value count strength score"
	otherWords  = "index unnamed0 edge edgeid time timestamp date year type " + weightWords
	// nodeWords name columns of nodes, but might name nodes too.
	nodeWords = "node vertex name user person friend follower followee following actor author coauthor " +
		"ego alter parent child employee manager item page gene protein character word left right"
)

// A layout says where in a table the edges are.
type layout struct {
	header         []string // nil if there is none
	firstLine      int      // the data begin here, below any title and header
	source, target int
	width          int  // the fields that a row is expected to have
	numeric        bool // the names in the sample are numbers
	markedNames    bool // a name may begin with # or %
	weighted       bool
	directed       bool
}

func findLayout(sample []sampleRow, separator byte, options Options) (layout, error) {
	l := layout{target: 1}
	body := sample
	if at := findHeader(sample, options); at >= 0 {
		body = sample[at+1:]
		l.header, l.firstLine = alignHeader(sample[at].cells, body), sample[at].line+1
	}
	widths := rowWidths(body)
	if len(widths) > 0 {
		l.width = widths[0]
		// A title, or column names with spaces in them, says nothing about the columns.
		if len(l.header) < 2 || separator == ' ' && len(l.header) > slices.Max(widths) {
			l.header = nil
		}
	}
	var err error
	if l.source, l.target, err = edgeColumns(l.header, options.Columns); err != nil {
		return l, err
	}
	if l.header == nil && options.Columns == nil && separator == ' ' && len(widths) > 2 {
		return l, errorAt(body[0].line, "rows have from %d to %d fields, as in an adjacency list or names with spaces: write one edge a line and quote such names, or pass --columns 1,2", widths[0], slices.Max(widths))
	}

	l.width = max(l.width, len(l.header), l.source+1, l.target+1)
	l.numeric = mostlyNumbers(body, l.source) && mostlyNumbers(body, l.target)
	l.markedNames = slices.ContainsFunc(body, func(r sampleRow) bool {
		name := r.cell(l.target)
		return len(name) > 1 && isMark(name[0]) && !isMissing(name) && len(r.cells) <= l.width
	}) || !l.numeric && (l.header != nil || len(widths) == 0)
	if l.header == nil {
		l.weighted = options.Columns == nil && (mostlyNumbers(body, 2) || len(body) > 0 && strings.Contains(body[0].cell(2), "weight"))
	} else {
		l.weighted = hasWeights(l.header)
		kind := columnNamed(l.header, "type")
		l.directed = kind >= 0 && len(body) > 0 && strings.EqualFold(body[0].cell(kind), "directed")
	}
	return l, nil
}

func hasWeights(header []string) bool {
	return slices.ContainsFunc(header, func(name string) bool { return isOneOf(keyword(name), weightWords) })
}

// rowWidths lists, in increasing order, the numbers of fields that the rows of edges have.
func rowWidths(body []sampleRow) []int {
	var widths []int
	for _, r := range body {
		width := len(r.cells)
		if remark := slices.IndexFunc(r.cells[min(2, width):], isRemark); remark >= 0 {
			width = 2 + remark
		}
		if width >= 2 && !r.marked {
			widths = append(widths, width)
		}
	}
	slices.Sort(widths)
	return slices.Compact(widths)
}

// isRemark reports whether a field begins a comment or NetworkX's dictionary of attributes.
func isRemark(cell string) bool { return cell != "" && (cell[0] == '{' || cell[0] == '#') }

// findHeader returns the last row of the sample above the data, or −1.
func findHeader(sample []sampleRow, options Options) int {
	if options.Header == "no" {
		return -1
	}
	top := sample[:min(len(sample), titleRows)]
	for at, r := range top {
		if len(options.Columns) == 2 && columnAt(options.Columns[0]) < 0 && columnNamed(r.cells, options.Columns[0]) >= 0 {
			return at
		}
		// In a network of words, "from to" is an edge like those above it.
		isData := func(above sampleRow) bool {
			return isNumberPair(above) || !above.marked && len(above.cells) == len(r.cells) && comesAgain(above, sample[at+1:])
		}
		if _, _, ok := directedColumns(r.cells); ok && !slices.ContainsFunc(top[:at], isData) {
			return at
		}
	}
	if options.Header == "yes" {
		return slices.IndexFunc(top, func(r sampleRow) bool { return len(r.cells) >= 2 && !r.marked })
	}
	if first := slices.IndexFunc(top, beginsNumbers); first >= 0 {
		body := sample[first:]
		if mostlyNumbers(body, 0) && mostlyNumbers(body, 1) && !slices.ContainsFunc(top[:first], func(r sampleRow) bool { return isEdgeOf(r, sample) }) {
			return first - 1
		}
	}
	// Names are words. The header is the first row that could hold an edge, if it is unlike the rest.
	at := slices.IndexFunc(top, func(r sampleRow) bool { return len(r.cells) >= 2 && !r.marked })
	if at >= 0 && isUnlike(top[at], sample[at+1:]) {
		return at
	}
	return -1
}

func isNumberPair(r sampleRow) bool { return isNumber(r.cell(0)) && isNumber(r.cell(1)) }

// beginsNumbers reports whether a row is a numbered node or an edge between two, even one that has
// lost an end. The header that pandas gives unnamed columns is not.
func beginsNumbers(r sampleRow) bool {
	if isMissing(r.cell(0)) {
		return isNumber(r.cell(1)) && (r.cell(1) != "0" || r.cell(2) != "1")
	}
	return isNumber(r.cell(0)) && (len(r.cells) == 1 || isNumberPair(r))
}

// isEdgeOf reports whether a row above numbers is an edge all the same: it has two names, of which
// the first is a number or one comes again.
func isEdgeOf(r sampleRow, sample []sampleRow) bool {
	if r.marked || len(r.cells) < 2 || r.cells[0] == "" || len(r.cells) > max(2, len(sample[len(sample)-1].cells)) {
		return false
	}
	return isNumber(r.cells[0]) || comesAgain(r, sample)
}

// comesAgain reports whether a different row has one of this row's two names.
func comesAgain(r sampleRow, others []sampleRow) bool {
	return slices.ContainsFunc(others, func(other sampleRow) bool {
		return !slices.Equal(other.cells, r.cells) && sharesName(r, other, strings.Clone)
	})
}

// isUnlike reports whether a row reads as the names of the columns below it.
func isUnlike(r sampleRow, body []sampleRow) bool {
	if slices.ContainsFunc(body, func(other sampleRow) bool { return sharesName(r, other, stem) }) {
		return false
	}
	for column, cell := range r.cells {
		if cell != "" && !isNumber(cell) && !isMissing(cell) && mostlyNumbers(body, column) {
			return true
		}
	}
	// Single letters name the nodes of small examples, so they are a header only over longer names.
	if len(r.cell(0)) == 1 {
		return len(body) > 0 && len(body[0].cell(0)) > 1 && isOneOf(keyword(r.cell(0)+r.cell(1)), "uv ij ab xy")
	}
	_, _, twins := twinColumns(r.cells)
	return twins && len(body) > 0 || len(nodeColumns(r.cells)) >= 2
}

// nodeColumns returns the columns that are named like person, or friend_id.
func nodeColumns(header []string) (columns []int) {
	for column, name := range header {
		if isOneOf(strings.TrimSuffix(keyword(name), "id"), nodeWords) {
			columns = append(columns, column)
		}
	}
	return columns
}

// sharesName reports whether two rows' first two fields meet, once each is passed through a function.
func sharesName(a, b sampleRow, through func(string) string) bool {
	for _, x := range a.cells[:min(2, len(a.cells))] {
		for _, y := range b.cells[:min(2, len(b.cells))] {
			if x != "" && through(x) == through(y) {
				return true
			}
		}
	}
	return false
}

// stem strips the number from a name like node12.
func stem(name string) string { return strings.TrimRight(name, "0123456789") }

// edgeColumns returns the two columns that hold an edge's ends: those asked for, those that the
// header names as such or as nodes, or the first two that it does not name as something else.
func edgeColumns(header, asked []string) (source, target int, err error) {
	if asked != nil {
		var columns [2]int
		for i, name := range asked {
			if columns[i] = columnAt(name); columns[i] < 0 {
				columns[i] = columnNamed(header, name)
			}
			if columns[i] < 0 || i == 1 && columns[0] == columns[1] {
				return 0, 0, fmt.Errorf("there are no two columns %q and %q: the header is %s, and positions count from 1", asked[0], asked[1], excerpt(header...))
			}
		}
		return columns[0], columns[1], nil
	}
	if source, target, ok := directedColumns(header); ok {
		return source, target, nil
	}
	if source, target, ok := twinColumns(header); ok {
		return source, target, nil
	}
	if header == nil {
		return 0, 1, nil
	}
	if nouns := nodeColumns(header); len(nouns) == 2 && nouns[0] > 0 {
		return nouns[0], nouns[1], nil
	}
	var free []int
	for column, name := range header {
		if word := keyword(name); name != "" && !isOneOf(word, otherWords) && (word != "id" || len(header) == 2) {
			free = append(free, column)
		}
	}
	if len(free) < 2 {
		return 0, 0, fmt.Errorf("the header %s does not name an edge's two ends: call them source and target, or pass --columns", excerpt(header...))
	}
	return free[0], free[1], nil
}

// namesEnds reports whether a header leaves no doubt about which columns hold an edge's ends.
func namesEnds(header []string) bool {
	_, _, directed := directedColumns(header)
	_, _, twins := twinColumns(header)
	return directed || twins
}

// directedColumns finds columns like Source and Target, or FromNodeId and ToNodeId.
func directedColumns(header []string) (source, target int, ok bool) {
	for _, suffix := range []string{"", "id", "node", "nodeid", "vertex", "name"} {
		find := func(words string) int {
			return slices.IndexFunc(header, func(name string) bool {
				word, found := strings.CutSuffix(keyword(name), suffix)
				return found && isOneOf(word, words)
			})
		}
		for _, words := range [][2]string{{"source", "target"}, {"from", "to"}, {sourceWords, targetWords}} {
			if source, target = find(words[0]), find(words[1]); source >= 0 && target >= 0 {
				return source, target, true
			}
		}
	}
	return 0, 0, false
}

// twinColumns finds columns like id_1 and id_2, or geneA and geneB.
func twinColumns(header []string) (source, target int, ok bool) {
	for source, name := range header[:min(len(header), sampleRows)] {
		for _, endings := range []string{"12", "ab", "01"} {
			if base, found := strings.CutSuffix(keyword(name), endings[:1]); found && stem(base) != "" {
				if target := columnNamed(header, base+endings[1:]); target >= 0 {
					return source, target, true
				}
			}
		}
	}
	return 0, 0, false
}
