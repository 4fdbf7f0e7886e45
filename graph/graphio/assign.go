package graphio

import (
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// assign matches a table's rows to the nodes: by name, or else by id if all of them match that way.
func (n *Network) assign(table *labelTable, file string) (*Labels, error) {
	find := n.Names.finder(&table.nodes)
	strangers := table.strangers(find)
	if n.ids != nil && len(strangers) > 0 {
		if byID := (Names{texts: n.ids}).finder(&table.nodes); len(table.strangers(byID)) == 0 {
			find, strangers = byID, nil
		}
	}
	if len(strangers) > 0 {
		if err := n.checkStrangers(table, strangers); err != nil {
			return nil, err
		}
		var list edgeList
		for _, r := range strangers {
			list.alone = append(list.alone, list.keys.key([]byte(table.nodes.name(r.node))))
		}
		added := list.sortNodes()
		n.add(added)
		n.note("%s: added %s that the graph's file does not name, such as %s", file, english.Plural(added.Len(), "isolated node", ""), excerpt(added.Name(0)))
		find = n.Names.finder(&table.nodes)
	}

	labels := slices.Repeat([]uint32{noLabel}, n.Names.Len())
	for _, r := range table.rows {
		if r.label == noLabel {
			continue
		}
		node := find(r.node)
		if earlier := labels[node]; earlier != noLabel && earlier != r.label {
			return nil, errorAt(int(r.line), "node %s has the label %s here and %s above: give each node one", excerpt(table.nodes.name(r.node)), excerpt(table.labels.name(r.label)), excerpt(table.labels.name(earlier)))
		}
		labels[node] = r.label
	}
	result := newLabels(labels, &table.labels)
	if len(result.Classes) == 0 {
		return nil, errors.New("no node has a label in it")
	}
	return result, nil
}

// strangers returns the rows whose node the graph lacks.
func (t *labelTable) strangers(find func(uint32) int) (rows []labelRow) {
	for _, r := range t.rows {
		if find(r.node) < 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// checkStrangers returns an error unless the rows that match no node are best read as isolated nodes.
func (n *Network) checkStrangers(table *labelTable, strangers []labelRow) error {
	first := strangers[0]
	line, name := int(first.line), excerpt(table.nodes.name(first.node))
	matched := len(table.rows) - len(strangers)
	labelsAll := matched >= n.Names.Len()
	// Numbers that start one too low or too high leave the node at the other end without a label.
	numbers := n.Names.numbers
	isShifted := func(stranger, missed uint32) bool {
		return len(strangers) == 1 && first.node == stranger && matched == len(numbers)-1 &&
			!slices.ContainsFunc(table.rows, func(r labelRow) bool { return r.node == missed })
	}
	sameLabel := func(r labelRow) bool { return r.label == first.label }

	switch {
	case len(numbers) > 0 && (isShifted(numbers[0]-1, numbers[len(numbers)-1]) || isShifted(numbers[len(numbers)-1]+1, numbers[0])):
		return errorAt(line, "the graph's nodes run from %d to %d and have no %s: one file seems to count from 0 and the other from 1", numbers[0], numbers[len(numbers)-1], name)
	case table.doubtful && first == table.rows[0] && first.node >= textKey && matched > 0 && !slices.ContainsFunc(table.rows[1:], sameLabel):
		return errorAt(line, "%s could be a header or an isolated node: begin the file with the header \"node label\"", name)
	case !labelsAll && (n.declared || len(strangers) > matched):
		return errorAt(line, "the graph has no node %s: name nodes as its file does, such as %s", name, excerpt(n.Names.Name(0)))
	}
	if len(n.Names.texts) == 0 {
		for _, r := range strangers {
			if word := table.nodes.name(r.node); r.node >= textKey && !isNumber(word) {
				return errorAt(int(r.line), "%s is no node, since the graph's are numbers: remove the row", excerpt(word))
			}
		}
	}
	return nil
}
