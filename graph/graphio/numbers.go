package graphio

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/cavity/cavity/graph"
)

// readPlain is the fast path of edge lists. It reads lines that begin with one or two plain
// numbers, a window at a time and on several threads, and stops before the first other line.
func readPlain(t *text, separator byte, threads int, list *edgeList) error {
	const minPart = 1 << 16 // bytes that pay for a goroutine
	for {
		if err := t.fill(); err != nil {
			return err
		}
		data := t.rest[:bytes.LastIndexByte(t.rest, '\n')+1]
		if len(data) == 0 {
			return nil
		}
		parts := make([]plainPart, max(1, min(threads, len(data)/minPart)))
		var parsing sync.WaitGroup
		for i := range parts {
			size := len(data) / (len(parts) - i)
			size += bytes.IndexByte(data[size:], '\n') + 1
			parts[i].data, data = data[:size], data[size:]
			if i > 0 {
				parsing.Go(func() { parts[i].parse(separator) })
			}
		}
		parts[0].parse(separator)
		parsing.Wait()
		for _, part := range parts {
			if err := list.addPart(part.edges, part.alone); err != nil {
				return err
			}
			t.rest, t.line = t.rest[part.size:], t.line+part.lines
			if part.size < len(part.data) {
				return nil
			}
		}
	}
}

// A plainPart is whole lines of a text, and what the first size bytes of them hold.
type plainPart struct {
	data        []byte
	edges       []graph.Edge
	alone       []uint32
	size, lines int
}

func (p *plainPart) parse(separator byte) {
	data := p.data
	edges := make([]graph.Edge, 0, bytes.Count(data, []byte("\n")))
	at, others := 0, 0
	for at < len(data) {
		// The usual line: up to 7 digits, the separator, up to 7 digits, and a line feed.
		first := loadWord(data, at)
		if n := countDigits(first); isShortNumber(first, n) && data[at+n] == separator {
			second := loadWord(data, at+n+1)
			if m := countDigits(second); isShortNumber(second, m) && data[at+n+1+m] == '\n' {
				edges = append(edges, graph.Edge{U: digitsValue(first, n), V: digitsValue(second, m)})
				at += n + m + 2
				continue
			}
		}
		edge, names, end := plainLine(data, at, separator)
		if end < 0 {
			break
		}
		if at = end; names == 2 {
			edges = append(edges, edge)
			continue
		}
		if others++; names == 1 {
			p.alone = append(p.alone, edge.U)
		}
	}
	p.edges, p.size, p.lines = edges, at, len(edges)+others
}

// plainLine reads a line of up to two numbers, with any fields after the second. It returns where
// the next line begins, or −1 if this one needs the general reader.
func plainLine(data []byte, at int, separator byte) (edge graph.Edge, names, end int) {
	var ends [2]uint32
	at = skipBlanks(data, at, separator)
	for names < 2 && isDigit(data[at]) {
		start := at
		for isDigit(data[at]) {
			at++
		}
		number, ok := plainNumber(data[start:at])
		afterDigits := at
		if at = skipBlanks(data, at, separator); data[at] == separator {
			at = skipBlanks(data, at+1, separator)
		} else if !isBreak(data[at]) && (separator != ' ' || at == afterDigits) {
			ok = false
		}
		if !ok {
			return edge, 0, -1
		}
		ends[names] = number
		names++
	}
	if names == 2 || names == 0 && isComment(data[at:]) {
		for !isBreak(data[at]) && data[at] != '"' {
			at++
		}
	}
	if !isBreak(data[at]) {
		return edge, 0, -1
	}
	return graph.Edge{U: ends[0], V: ends[1]}, names, afterLine(data, at)
}

// loadWord returns 8 bytes with each digit turned into its value. It may read into a text's slack.
func loadWord(data []byte, at int) uint64 {
	return binary.LittleEndian.Uint64(data[at:at+8]) ^ asciiZeros
}

func countDigits(word uint64) int {
	return bits.TrailingZeros64((word+0x7676767676767676|word)&0x8080808080808080) >> 3
}

// isShortNumber reports whether a word begins with 1 to 7 digits and no needless zero.
func isShortNumber(word uint64, digits int) bool {
	return uint(digits-1) < 7 && (byte(word) != 0 || digits == 1)
}

// digitsValue joins neighboring digits, then pairs, then fours.
func digitsValue(word uint64, digits int) uint32 {
	word <<= uint(64-8*digits) & 63
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return uint32(word * (10000<<32 + 1) >> 32)
}

// plainNumber reads a number below textKey that is written without a sign or a needless zero.
func plainNumber(name []byte) (uint32, bool) {
	if len(name) == 0 || len(name) > 10 || name[0] == '0' && len(name) > 1 {
		return 0, false
	}
	var number uint64
	for _, c := range name {
		if !isDigit(c) {
			return 0, false
		}
		number = 10*number + uint64(c-'0')
	}
	return uint32(number), number < textKey
}
