package graphio

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// An xmlReader reads GraphML and GEXF, of any version. They differ only in how they spell
// attributes and direction.
type xmlReader struct {
	*declaredGraph
	line, graphs int
	// open holds the elements around the reader, outermost first.
	open []xmlElement
	// nodeKeys and edgeKeys give the name of each attribute's id.
	nodeKeys, edgeKeys map[string]string
	// defaultKey is the attribute that was asked for, if it has a default.
	defaultKey        string
	defaultValue      []byte
	directedByDefault bool
	content           []byte
}

type xmlElement struct {
	name string
	node int    // the node that the element is or lies in, or −1
	key  string // the node attribute that the element declares or gives
}

func readXML(t *text, attribute string) (*Network, error) {
	in := &tokenLimit{Reader: bufio.NewReader(io.MultiReader(bytes.NewReader(t.rest), t.r))}
	decoder := xml.NewDecoder(in)
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return r, nil // decoded already, by its byte-order mark
		}
		return charset.NewReaderLabel(label, r)
	}
	r := xmlReader{
		declaredGraph: newDeclaredGraph(attribute), open: []xmlElement{{node: -1}},
		nodeKeys: map[string]string{}, edgeKeys: map[string]string{},
	}
	for {
		r.line, _ = decoder.InputPos()
		in.used = 0
		token, err := decoder.RawToken()
		var syntax *xml.SyntaxError
		switch {
		case errors.Is(err, io.EOF) && len(r.open) > 1:
			return nil, errorAt(r.line, "<%s> is never closed: the file may be cut short", r.open[len(r.open)-1].name)
		case errors.Is(err, io.EOF):
			return r.finish()
		case errors.As(err, &syntax):
			return nil, errorAt(syntax.Line, "the XML is broken: %s", syntax.Msg)
		case err != nil:
			return nil, errorAt(r.line, "%w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			err = r.start(token)
		case xml.EndElement:
			err = r.end(token.Name.Local)
		case xml.CharData:
			if r.open[len(r.open)-1].key != "" && len(r.content) < MaxLine {
				r.content = append(r.content, token...)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *xmlReader) start(e xml.StartElement) (err error) {
	parent := r.open[len(r.open)-1]
	element := xmlElement{name: e.Name.Local, node: parent.node}
	get := func(name string) string {
		for _, a := range e.Attr {
			if a.Name.Local == name {
				return strings.TrimSpace(a.Value)
			}
		}
		return ""
	}
	if len(r.open) == 1 && element.name != "graphml" && element.name != "gexf" {
		return errorAt(r.line, "the XML begins with %s, not with graphml or gexf", excerpt(element.name))
	}
	if len(r.open) > MaxNesting {
		return errorAt(r.line, "elements are nested deeper than the limit of %d", MaxNesting)
	}
	inGraph := parent.name == "graph" || parent.name == "nodes" || parent.name == "edges"
	r.content = r.content[:0]

	switch name := element.name; {
	case name == "graph" && len(r.open) == 2:
		if r.graphs++; r.graphs > 1 {
			return errorAt(r.line, "a second graph begins: keep one in a file")
		}
		r.directedByDefault = get("edgedefault") == "directed" || get("defaultedgetype") == "directed"
	case name == "hyperedge":
		return errorAt(r.line, "a hyperedge joins more than two nodes: write it as edges")
	case name == "attributes":
		element.name += " of " + get("class")
	case name == "key" && get("for") == "edge", name == "attribute" && parent.name == "attributes of edge":
		r.edgeKeys[get("id")] = cmp.Or(get("attr.name"), get("title"), get("id"))
	case name == "key" && get("for") != "graph", name == "attribute" && parent.name == "attributes of node":
		element.key = cmp.Or(get("attr.name"), get("title"), get("id"))
		r.nodeKeys[get("id")] = element.key
	case name == "default":
		element.key = parent.key
	case name == "node" && inGraph:
		element.node, err = r.startNode(get("id"), get("label"))
	case name == "edge" && inGraph:
		element.node = -1
		if kind := cmp.Or(get("directed"), get("type")); kind == "true" || kind == "directed" || kind == "" && r.directedByDefault {
			r.directed++
		}
		if get("weight") != "" {
			r.weighted++
		}
		err = r.addEdge([]byte(get("source")), []byte(get("target")), r.line)
	case name == "data" && parent.name == "edge":
		if strings.EqualFold(cmp.Or(r.edgeKeys[get("key")], get("key")), "weight") {
			r.weighted++
		}
	case name == "data" && parent.name == "node" && element.node >= 0:
		element.key = cmp.Or(r.nodeKeys[get("key")], get("key"))
	case name == "NodeLabel" && element.node >= 0: // yEd
		element.key = "label"
	case name == "attvalue" && element.node >= 0:
		id := cmp.Or(get("for"), get("id"))
		r.setAttribute(element.node, cmp.Or(r.nodeKeys[id], id), []byte(get("value")))
	}
	r.open = append(r.open, element)
	return err
}

func (r *xmlReader) startNode(id, label string) (int, error) {
	node, err := r.beginNode()
	if err != nil {
		return 0, err
	}
	if r.defaultKey != "" {
		r.setAttribute(node, r.defaultKey, r.defaultValue)
	}
	if label != "" {
		r.setAttribute(node, "label", []byte(label))
	}
	return node, r.setID(node, []byte(id), r.line)
}

func (r *xmlReader) end(name string) error {
	element := r.open[len(r.open)-1]
	if opened, _, _ := strings.Cut(element.name, " "); opened != name {
		return errorAt(r.line, "the XML is broken: </%s> closes <%s>", name, opened)
	}
	r.open = r.open[:len(r.open)-1]
	switch {
	case element.key == "":
	case name == "default":
		if strings.EqualFold(element.key, r.attribute) {
			r.defaultKey, r.defaultValue = element.key, bytes.Clone(r.content)
		}
	case element.node >= 0:
		r.setAttribute(element.node, element.key, r.content)
	}
	r.content = r.content[:0]
	return nil
}

// A tokenLimit stops the XML decoder, which keeps a whole token in memory, in one that is too long.
type tokenLimit struct {
	*bufio.Reader
	used int
}

var errLongToken = fmt.Errorf("a tag or value is longer than the limit of %d bytes", MaxLine)

func (l *tokenLimit) ReadByte() (byte, error) {
	if l.used++; l.used > MaxLine {
		return 0, errLongToken
	}
	return l.Reader.ReadByte()
}

func (l *tokenLimit) Read(p []byte) (int, error) {
	if l.used > MaxLine {
		return 0, errLongToken
	}
	n, err := l.Reader.Read(p)
	l.used += n
	return n, err
}
