package graphio

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cavity/cavity/graph"
)

// A declaredGraph gathers a file that lists its nodes, each with an id, a label and attributes.
type declaredGraph struct {
	edgeList
	ids, labels []string
	// Most files count their ids up from some number. The counted first nodes need no place in position.
	firstID, counted uint32
	position         map[string]uint32
	// early holds the edges that came before their nodes.
	early []earlyEdge

	// attribute is the one that was asked for, values each node's key for it, and seen all that occur.
	attribute string
	values    []uint32
	valueKeys nameKeys
	seen      map[string]bool
	// exact is set once the attribute has occurred in the very case asked for.
	exact bool
}

type earlyEdge struct {
	ends [2]string
	line int
}

func newDeclaredGraph(attribute string) *declaredGraph {
	return &declaredGraph{position: map[string]uint32{}, attribute: attribute, seen: map[string]bool{}}
}

// beginNode adds a node, whose id and attributes follow, and returns its position.
func (d *declaredGraph) beginNode() (int, error) {
	d.ids, d.labels, d.values = append(d.ids, ""), append(d.labels, ""), append(d.values, noLabel)
	return len(d.ids) - 1, graph.CheckSize(len(d.ids), 0)
}

func (d *declaredGraph) setID(node int, id []byte, line int) error {
	if len(id) == 0 {
		return errorAt(line, "a node has no id")
	}
	if _, taken := d.find(id); taken || d.ids[node] != "" {
		return errorAt(line, "the id %s is given twice: each node needs one of its own", excerpt(id))
	}
	d.ids[node] = string(id)
	if number, ok := plainNumber(id); ok && node == int(d.counted) && (node == 0 || number == d.firstID+d.counted) {
		d.firstID, d.counted = number-d.counted, d.counted+1
	} else {
		d.position[d.ids[node]] = uint32(node)
	}
	return nil
}

// find returns the position of the node that has an id.
func (d *declaredGraph) find(id []byte) (node uint32, found bool) {
	if number, ok := plainNumber(id); ok && number-d.firstID < d.counted {
		return number - d.firstID, true
	}
	node, found = d.position[string(id)]
	return node, found
}

// setAttribute takes one attribute of a node. A label, or failing that a name, may become its name.
func (d *declaredGraph) setAttribute(node int, name string, value []byte) {
	value = bytes.TrimSpace(value)
	if strings.EqualFold(name, "label") || strings.EqualFold(name, "name") && d.labels[node] == "" {
		d.labels[node] = string(cleanName(value))
	}
	if d.attribute == "" {
		return
	}
	if len(d.seen) < titleRows {
		d.seen[name] = true
	}
	d.exact = d.exact || name == d.attribute
	if name == d.attribute || !d.exact && strings.EqualFold(name, d.attribute) {
		d.values[node] = labelKey(&d.valueKeys, value)
	}
}

func (d *declaredGraph) addEdge(source, target []byte, line int) error {
	if len(source) == 0 || len(target) == 0 {
		return errorAt(line, "an edge lacks its source or its target")
	}
	u, hasSource := d.find(source)
	v, hasTarget := d.find(target)
	if hasSource && hasTarget {
		return d.add(u, v)
	}
	d.early = append(d.early, earlyEdge{[2]string{string(source), string(target)}, line})
	return graph.CheckSize(0, len(d.early))
}

// finish builds the network. Nodes are named by their labels if each has one of its own.
func (d *declaredGraph) finish() (*Network, error) {
	for _, e := range d.early {
		var nodes [2]uint32
		for end, id := range e.ends {
			var found bool
			if nodes[end], found = d.find([]byte(id)); !found {
				return nil, errorAt(e.line, "an edge names the id %s, which no node has", excerpt(id))
			}
		}
		if err := d.add(nodes[0], nodes[1]); err != nil {
			return nil, err
		}
	}
	return d.build(namesOf(d.ids))
}

// build builds the network of nodes with these ids.
func (d *declaredGraph) build(ids Names) (*Network, error) {
	network, err := d.network(ids)
	if err != nil {
		return nil, err
	}
	network.declared = true
	if len(d.labels) == ids.Len() && areDistinct(d.labels) {
		network.Names, network.ids = namesOf(d.labels), make([]string, ids.Len())
		for node := range network.ids {
			network.ids[node] = ids.Name(node)
		}
	}
	if d.attribute != "" {
		missing := slices.Repeat([]uint32{noLabel}, ids.Len()-len(d.values))
		if network.Labels = newLabels(append(d.values, missing...), &d.valueKeys); len(network.Labels.Classes) == 0 {
			return nil, fmt.Errorf("no node has a value for the attribute %q: the nodes' attributes are %q", d.attribute, slices.Sorted(maps.Keys(d.seen)))
		}
	}
	return network, nil
}

func areDistinct(labels []string) bool {
	seen := map[string]bool{"": true}
	for _, label := range labels {
		if seen[label] {
			return false
		}
		seen[label] = true
	}
	return true
}
