package graphio

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cavity/cavity/graph"
)

// Labels sorts a network's nodes into classes.
type Labels struct {
	// Classes holds the distinct labels: whole numbers in numeric order, then the rest.
	Classes []string
	// Class holds each node's index in Classes, or −1 if it has no label.
	Class []int32
}

// Numbers returns the group of each class in a model of q groups. If every label is a number below
// q, it is the group's number. Otherwise the classes are numbered in order.
func (l *Labels) Numbers(q int) []int32 {
	numbers := make([]int32, len(l.Classes))
	for class, label := range l.Classes {
		number, ok := plainNumber([]byte(label))
		if numbers[class] = int32(number); !ok || int(number) >= q {
			for class := range numbers {
				numbers[class] = int32(class)
			}
			break
		}
	}
	return numbers
}

// Groups returns each node's group as Numbers gives it, or −1. It returns nil if l is nil.
func (l *Labels) Groups(q int) []int32 {
	if l == nil {
		return nil
	}
	numbers := append([]int32{-1}, l.Numbers(q)...)
	groups := make([]int32, len(l.Class))
	for node, class := range l.Class {
		groups[node] = numbers[class+1]
	}
	return groups
}

// noLabel is the key of a missing label.
const noLabel = ^uint32(0)

func labelKey(keys *nameKeys, label []byte) uint32 {
	if isMissing(string(label)) {
		return noLabel
	}
	return keys.key(label)
}

// newLabels sorts the classes of nodes whose labels are given as keys.
func newLabels(labels []uint32, keys *nameKeys) *Labels {
	class := map[uint32]int32{}
	for _, key := range labels {
		class[key] = -1
	}
	l := &Labels{Class: make([]int32, len(labels))}
	for _, key := range slices.SortedFunc(maps.Keys(class), func(a, b uint32) int {
		if a == noLabel || b == noLabel {
			return int(int64(a) - int64(b))
		}
		return compareNames(keys.name(a), keys.name(b))
	}) {
		if key != noLabel {
			class[key] = int32(len(l.Classes))
			l.Classes = append(l.Classes, keys.name(key))
		}
	}
	for node, key := range labels {
		l.Class[node] = class[key]
	}
	return l
}

// A labelTable is the rows of a labels file, with nodes and labels as keys.
type labelTable struct {
	rows          []labelRow
	nodes, labels nameKeys
	// doubtful is set if nothing told whether the first row is a header.
	doubtful bool
}

type labelRow struct{ node, label, line uint32 }

// readLabels reads a labels file, and adds the nodes that only it names.
func (n *Network) readLabels(path, column string) (labels *Labels, err error) {
	err = withFile(path, func(r io.Reader, name string) error {
		table, err := readLabelTable(r, column)
		if err == nil {
			labels, err = n.assign(table, name)
		}
		if err != nil {
			return inFile(name, err)
		}
		n.noteLookAlikes(name, "labels", Names{texts: labels.Classes})
		return nil
	})
	return labels, err
}

func readLabelTable(r io.Reader, column string) (*labelTable, error) {
	in, err := decompress(r)
	if err != nil {
		return nil, err
	}
	t, err := newText(in)
	if err != nil {
		return nil, err
	}
	rows, sample := openTable(t, 0)
	if len(sample) == 0 {
		return nil, errors.New("it holds no labels: write a node's name and its label on each line")
	}
	l, err := findLabelLayout(sample, rows.separator, column)
	if err != nil {
		return nil, err
	}
	table := &labelTable{doubtful: l.firstLine == 0}
	for rows.next() {
		node, label := rows.field(l.node), rows.field(l.label)
		switch {
		case rows.number < l.firstLine, rows.marked && (l.numeric || len(rows.fields) > l.width):
			continue
		case l.node == l.label:
			node = strconv.AppendInt(nil, int64(len(table.rows)+1), 10)
		case len(node) == 0:
			return nil, errorAt(rows.number, "%s names no node in column %d: fill it in or remove the row", excerpt(rows.fields...), l.node+1)
		case len(rows.fields) > l.width && !isRemark(string(rows.fields[l.width])):
			return nil, errorAt(rows.number, "%s has %d fields where other rows have %d: put quotes around a name or label that holds %q", excerpt(rows.fields...), len(rows.fields), l.width, rows.separator)
		}
		table.rows = append(table.rows, labelRow{table.nodes.key(unescapeCell(node)), labelKey(&table.labels, label), uint32(rows.number)})
		if err := graph.CheckSize(len(table.rows), 0); err != nil {
			return nil, err
		}
	}
	return table, rows.err
}

// A labelLayout says where in a table the labels are. Pajek's partitions have one column, which is
// given as both the node's and the label's.
type labelLayout struct {
	firstLine, node, label, width int
	numeric                       bool
}

const (
	idWords    = "node nodeid id vertex vertexid nodename name"
	labelWords = "label labels group class community cluster block category type value membership partition"
)

func findLabelLayout(sample []sampleRow, separator byte, column string) (labelLayout, error) {
	if strings.HasPrefix(strings.ToLower(sample[0].cells[0]), "*vertices") {
		return labelLayout{firstLine: sample[0].line + 1, width: 1}, nil
	}
	l := labelLayout{label: 1, width: 2}
	at := findLabelHeader(sample, column)
	body, header := sample[at+1:], []string(nil)
	widest := slices.Max(append(rowWidths(body), 0))
	if widest < 2 {
		return l, errorAt(sample[0].line, "no line holds two fields: write a node's name and its label on each line")
	}
	if at >= 0 {
		l.firstLine, header = sample[at].line+1, alignHeader(sample[at].cells, body)
		if len(header) < 2 || separator == ' ' && len(header) > widest {
			header = nil
		}
	}
	l.width = max(l.width, len(header))

	var named, likely []int
	if column != "" {
		if l.label = columnNamed(header, column); l.label < 0 {
			l.label, l.width = columnAt(column), max(l.width, widest)
		}
		if l.label < 0 || l.label >= l.width {
			return l, fmt.Errorf("it has no column %q: the first row is %s", column, excerpt(sample[max(at, 0)].cells...))
		}
	}
	l.node = nodeColumn(header, column != "", l.label)
	for i, name := range header {
		if i != l.node && name != "" {
			if named = append(named, i); isOneOf(keyword(name), labelWords) {
				likely = append(likely, i)
			}
		}
	}
	switch {
	case column != "":
	case len(named) == 1:
		l.label = named[0]
	case len(likely) == 1 && (keyword(header[likely[0]]) != "label" || keyword(header[l.node]) != "id"):
		l.label = likely[0] // but in Gephi's tables, the Label beside an Id is the node's name
	case header != nil || slices.Min(rowWidths(body)) > 2:
		return l, errorAt(sample[max(at, 0)].line, "%s has several columns that could be the labels: pick one with --label-attr, by name or position, or keep only two", excerpt(sample[max(at, 0)].cells...))
	}
	l.numeric = mostlyNumbers(body, l.node)
	return l, nil
}

// findLabelHeader returns the last row of the sample above the labels, or −1.
func findLabelHeader(sample []sampleRow, column string) int {
	top := sample[:min(len(sample), titleRows)]
	for at, r := range top {
		has := func(words string) bool {
			return slices.ContainsFunc(r.cells, func(cell string) bool { return isOneOf(keyword(cell), words) })
		}
		if len(r.cells) >= 2 && (columnAt(column) < 0 && columnNamed(r.cells, column) >= 0 || has(idWords) && has(labelWords)) {
			return at
		}
	}
	for _, numbers := range []int{0, 1} {
		first := slices.IndexFunc(top, func(r sampleRow) bool { return len(r.cells) >= 2 && isNumber(r.cell(numbers)) && !r.marked })
		if first > 0 && mostlyNumbers(sample[first:], numbers) && !isMissing(top[first-1].cell(numbers)) {
			return first - 1
		}
	}
	// A word like "name" heads a column, unless it comes again, as a label would.
	if at := slices.IndexFunc(top, func(r sampleRow) bool { return len(r.cells) >= 2 }); at >= 0 && at+1 < len(sample) {
		for i, cell := range top[at].cells {
			if isOneOf(keyword(cell), idWords) && !slices.ContainsFunc(sample[at+1:], func(r sampleRow) bool { return r.cell(i) == cell }) {
				return at
			}
		}
	}
	return -1
}

// nodeColumn returns the column that is named like one of nodes, or else the first with a name.
func nodeColumn(header []string, labelChosen bool, label int) int {
	for word := range strings.FieldsSeq(idWords) {
		if column := columnNamed(header, word); column >= 0 && (!labelChosen || column != label) {
			return column
		}
	}
	column := 0
	if len(header) > 2 && header[0] == "" {
		column++
	}
	if labelChosen && column == label {
		column++
	}
	return column
}
