package graphio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/cavity/cavity/graph"
)

// Separator returns the byte between fields that a file's name calls for: a comma for .csv, a tab
// for .tsv, and otherwise a space. The name of a format that is read but not written is an error.
func Separator(path string) (byte, error) {
	switch ending := extension(path); {
	case ending == ".csv":
		return ',', nil
	case ending == ".tsv":
		return '\t', nil
	case isOneOf(ending, ".gml .graphml .gexf .net .mtx .arrow .feather .parquet"):
		return 0, fmt.Errorf("%s: only plain text is written, so name the file .txt, .csv or .tsv, with .gz to compress it", path)
	}
	return ' ', nil
}

// WriteEdgeList writes each edge as a line of two node numbers, and each isolated node as a line
// of one. Reading it gives the same graph.
func WriteEdgeList(w io.Writer, g *graph.Graph, separator byte) error {
	reached := make([]uint64, g.Nodes()/64+1)
	return writeNodes(w, nil, g.Nodes(), func(out []byte, node int) []byte {
		above := g.Above(node)
		if len(above) == 0 && reached[node/64]>>(node%64)&1 == 0 {
			return append(appendNumber(out, uint32(node)), '\n')
		}
		for _, neighbor := range above {
			reached[neighbor/64] |= 1 << (neighbor % 64)
			out = append(appendNumber(out, uint32(node)), separator)
			out = append(appendNumber(out, neighbor), '\n')
		}
		return out
	})
}

// WriteLabels writes a line of "node group" for each node, but those marked −1.
func WriteLabels(w io.Writer, groups []int32, separator byte) error {
	return writeNodes(w, nil, len(groups), func(out []byte, node int) []byte {
		if groups[node] < 0 {
			return out
		}
		out = append(appendNumber(out, uint32(node)), separator)
		return append(appendNumber(out, uint32(groups[node])), '\n')
	})
}

// WriteMarginals writes a CSV table, node,group,p0,p1,…, from q probabilities for each node. The
// group is the most probable one, and probabilities have 7 decimals. A name that a spreadsheet would
// run as a formula gets an apostrophe in front, which reading it as a labels file takes off again.
func WriteMarginals(w io.Writer, names Names, q int, marginals []float32) error {
	if q < 1 || len(marginals) != q*names.Len() {
		return fmt.Errorf("%d marginals are not %d for each of %d nodes", len(marginals), q, names.Len())
	}
	header := []byte("node,group")
	for group := range q {
		header = fmt.Appendf(header, ",p%d", group)
	}
	return writeNodes(w, append(header, '\n'), names.Len(), func(out []byte, node int) []byte {
		if node < len(names.numbers) {
			out = appendNumber(out, names.numbers[node])
		} else {
			out = appendCell(out, names.Name(node))
		}
		marginal := marginals[node*q : (node+1)*q]
		out = appendNumber(append(out, ','), uint32(max(0, slices.Index(marginal, slices.Max(marginal)))))
		for _, p := range marginal {
			out = appendProbability(append(out, ','), p)
		}
		return append(out, '\n')
	})
}

// writeNodes writes a header, and then what a function appends for each node.
func writeNodes(w io.Writer, header []byte, nodes int, appendNode func(out []byte, node int) []byte) error {
	const batch = 1 << 18
	out := append(make([]byte, 0, batch+batch/8), header...)
	for node := range nodes {
		if out = appendNode(out, node); len(out) >= batch {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err := w.Write(out)
	return err
}

// eightDigits returns the digits of a number below 10⁸, one in each byte and the first in the
// lowest. It halves all parts at once, and is several times quicker than strconv.
func eightDigits(number uint32) uint64 {
	word := uint64(number/10000) | uint64(number%10000)<<32
	hundreds := word * 10486 >> 20 & 0x0000007f0000007f
	word = hundreds | (word-100*hundreds)<<16
	tens := word * 103 >> 10 & 0x000f000f000f000f
	return tens | (word-10*tens)<<8
}

const asciiZeros = 0x3030303030303030

func appendNumber(out []byte, number uint32) []byte {
	if number >= 1e8 {
		return strconv.AppendUint(out, uint64(number), 10)
	}
	digits := eightDigits(number)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	out = binary.LittleEndian.AppendUint64(out, (digits|asciiZeros)>>(8*zeros))
	return out[:len(out)-zeros]
}

func appendProbability(out []byte, p float32) []byte {
	if !(p >= 0 && p < 9) {
		return strconv.AppendFloat(out, float64(p), 'g', -1, 32)
	}
	digits := eightDigits(uint32(float64(p)*1e7+0.5)) | asciiZeros
	return binary.LittleEndian.AppendUint64(append(out, byte(digits)), digits&^0xff|'.')
}

const formulaMarks = "=+-@"

func appendCell(out []byte, name string) []byte {
	if strings.IndexByte(formulaMarks, name[0]) >= 0 && !isNumber(name) {
		name = "'" + name
	}
	if !strings.ContainsAny(name, ",;\"\t\r\n") && !isMark(name[0]) {
		return append(out, name...)
	}
	return append(append(append(out, '"'), strings.ReplaceAll(name, `"`, `""`)...), '"')
}

func unescapeCell(cell []byte) []byte {
	if len(cell) > 1 && cell[0] == '\'' && bytes.ContainsAny(cell[1:2], formulaMarks) {
		return cell[1:]
	}
	return cell
}
