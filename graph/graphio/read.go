// Package graphio reads networks from the files that people keep them in, and writes edge lists,
// labels and marginals.
//
// It reads edge lists, GML, GraphML, GEXF, Pajek, Matrix Market, Arrow and Parquet, each also
// gzipped, and tells them apart by their contents. What is ambiguous or broken is an error that
// names the file, the line and the cause.
package graphio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// Limits on a file, beside graph.MaxNodes and graph.MaxEdges.
const (
	MaxLine    = 1 << 20 // bytes in a line, or in one value of a GML or XML file
	MaxNesting = 100     // levels of GML lists or XML elements
	MaxTable   = 4 << 30 // bytes of an Arrow or Parquet file, and of any one buffer in it
)

// Options say what to read beside the graph, and settle what an edge list leaves ambiguous.
// The zero value reads the graph alone.
type Options struct {
	// Labels names a file of true groups, and Known one of groups to pin, in lines of "node label".
	// Nodes that they name and the graph lacks are added as isolated nodes.
	Labels, Known string
	// LabelAttr picks the column of the Labels file or, without one, a node attribute of the graph's.
	LabelAttr string
	// Nodes, if above the number that the files name, adds isolated nodes up to it.
	Nodes int
	// LargestComponent keeps only the largest connected component.
	LargestComponent bool

	// Header says whether an edge list's first row names its columns: "yes", "no", or "" to find out.
	Header string
	// Separator is the byte between an edge list's fields: ' ' for any run of spaces and tabs,
	// or 0 to find out.
	Separator byte
	// Columns picks the two columns that hold an edge's ends, by name or by position from 1.
	Columns []string

	// Threads is the most threads that reading uses. The default is 1.
	Threads int
}

// ReadFile reads a network from a file, or from standard input if path is "-".
func ReadFile(path string, options Options) (network *Network, err error) {
	err = withFile(path, func(r io.Reader, name string) error {
		network, err = Read(r, name, options)
		return err
	})
	return network, err
}

// Read reads a network from r. Errors call it by name.
func Read(r io.Reader, name string, options Options) (*Network, error) {
	if options.Header != "" && options.Header != "yes" && options.Header != "no" {
		return nil, fmt.Errorf("header is %q: it must be yes or no", options.Header)
	}
	if len(options.Columns) != 0 && len(options.Columns) != 2 {
		return nil, fmt.Errorf("columns is %q: name two, such as source,target", strings.Join(options.Columns, ","))
	}
	network, err := readGraph(r, name, options)
	if err != nil {
		return nil, inFile(name, err)
	}
	if err := network.complete(name, options); err != nil {
		return nil, err
	}
	return network, nil
}

func withFile(path string, read func(r io.Reader, name string) error) error {
	if path == "-" {
		return read(os.Stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(read(file, path), file.Close())
}

func readGraph(r io.Reader, name string, options Options) (*Network, error) {
	in, err := decompress(r)
	if err != nil {
		return nil, err
	}
	attribute := options.LabelAttr
	if options.Labels != "" {
		attribute = ""
	}
	switch {
	case startsWith(in, "PAR1\x15"):
		return readTable(in, parquetTable, options)
	case startsWith(in, "ARROW1\x00"), startsWith(in, "\xff\xff\xff\xff"):
		return readTable(in, arrowTable, options)
	}
	t, err := newText(in)
	if err != nil {
		return nil, err
	}
	switch textFormat(t.rest, name) {
	case "xml":
		return readXML(t, attribute)
	case "gml":
		return readGML(t, attribute)
	case "pajek":
		return readPajek(t, attribute)
	case "mtx":
		return readMatrixMarket(t)
	case "other":
		return nil, errors.New("JSON, DOT, DL, LGL and HTML are not read: save the network as an edge list, GML or GraphML")
	}
	return readEdgeList(t, options)
}

func decompress(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReader(r)
	if !startsWith(in, "\x1f\x8b") {
		return in, nil
	}
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return nil, fmt.Errorf("the gzip header is damaged: %w", err)
	}
	return bufio.NewReader(unzipped), nil
}

func startsWith(in *bufio.Reader, magic string) bool {
	head, _ := in.Peek(len(magic)) // the next Read meets the same error
	return string(head) == magic
}

// textFormat names the format that a text begins in, or returns "" for an edge list. The file's
// name counts only where the text does not tell, so that a damaged file gets its own format's error.
func textFormat(text []byte, name string) string {
	head := bytes.TrimSpace(text[:min(len(text), 1<<16)])
	if len(head) == 0 || isDigit(head[0]) {
		return ""
	}
	const comments = `(?:\s*[#%][^\r\n]*[\r\n])*\s*`
	for _, format := range [][2]string{
		{"other", `<(?:!doctype\s+)?html|[{\[]\s*["{\[].*[:,]|(?:strict\s+)?(?:di)?graph\s+\S*\s*\{|dl\s+n\s*=`},
		{"xml", `<(?:\?xml|!|graphml|gexf)`},
		{"mtx", `%+\s*MatrixMarket`},
		{"pajek", comments + `\*(?:vertices|network)\b`},
		{"gml", `(?:` + comments + `[a-z]\w*\s+(?:"[^"]*"|[\d.]+))*` + comments + `graph\s*\[`},
	} {
		if regexp.MustCompile(`^(?i:` + format[1] + `)`).Match(head) {
			return format[0]
		}
	}
	switch extension(name) {
	case ".gml":
		return "gml"
	case ".graphml", ".gexf":
		return "xml"
	case ".lgl": // its sources would pass for comments
		return "other"
	}
	return ""
}

// extension returns a file's extension in lower case, looking past ".gz".
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// A lineError is a fault on one line of a file.
type lineError struct {
	line  int
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }
func (e *lineError) Unwrap() error { return e.cause }

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Errorf(format, args...)}
}

func inFile(name string, err error) error {
	var at *lineError
	if errors.As(err, &at) {
		return fmt.Errorf("%s, %w", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
