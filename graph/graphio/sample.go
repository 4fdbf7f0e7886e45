package graphio

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// How much of a table is looked at to find its layout.
const (
	sampleRows = 200
	titleRows  = 20 // a header lies within this many rows of the top
)

// A sampleRow is a copy of one of a table's first rows.
type sampleRow struct {
	cells  []string
	line   int
	marked bool
}

func (r sampleRow) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

// openTable returns a reader at the top of a table, and a sample of the rows that it will give.
func openTable(t *text, separator byte) (*rows, []sampleRow) {
	if separator == 0 {
		separator = findSeparator(t.rest)
	}
	ahead := rows{text: &text{rest: t.rest, line: t.line, atEnd: true}, separator: separator}
	var sample []sampleRow
	for len(sample) < sampleRows && ahead.next() {
		cells := make([]string, len(ahead.fields))
		for i, field := range ahead.fields {
			cells[i] = string(field)
		}
		sample = append(sample, sampleRow{cells, ahead.number, ahead.marked})
	}
	return &rows{text: t, separator: separator}, sample
}

// findSeparator returns the byte that splits the most lines, and on a tie the one that is rarest
// inside names. Blanks must do better than that, since names hold spaces so often.
func findSeparator(data []byte) byte {
	var lines [][]byte
	for len(data) > 0 && len(lines) < sampleRows {
		size := afterLine(data, 0)
		if line := bytes.TrimSpace(data[:size]); !isComment(line) && bytes.ContainsAny(line, " \t,;|") {
			lines = append(lines, data[:size])
		}
		data = data[size:]
	}
	best, most := byte(' '), splitCount{}
	for _, separator := range []byte("\t;,|") {
		count := countSplits(lines, separator)
		if 2*count.lines >= len(lines) && count.lines+count.numbers > most.lines+most.numbers {
			best, most = separator, count
		}
	}
	// Blanks include tabs, and so would hide an empty field between two of them.
	blanks := countSplits(lines, ' ')
	if blanks.numbers > most.numbers && (best != '\t' || blanks.lines > most.lines || most.numbers == 0) {
		return ' '
	}
	return best
}

// A splitCount counts the lines that a separator splits, and those of them that it splits into what
// is surely an edge: two numbers, or two names before the dictionary that NetworkX writes.
type splitCount struct{ lines, numbers int }

func countSplits(lines [][]byte, separator byte) (count splitCount) {
	var r row
	for _, line := range lines {
		r.split(line, separator)
		if r.strayQuote || len(r.fields) < 2 && bytes.IndexByte(line, separator) < 0 {
			continue
		}
		count.lines++
		if isNumber(string(r.field(0))) && isNumber(string(r.field(1))) || bytes.HasPrefix(r.field(2), []byte("{")) {
			count.numbers++
		}
	}
	return count
}

func isNumber(cell string) bool {
	if unsigned := strings.TrimLeft(cell, "+-."); unsigned == "" || !isDigit(unsigned[0]) {
		return false
	}
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

// isMissing reports whether a cell is how R, pandas, SQL or a spreadsheet writes "no value".
func isMissing(cell string) bool {
	switch cell {
	case "", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "None", `\N`,
		"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!":
		return true
	}
	return false
}

// mostlyNumbers reports whether at least 2 in 3 of the rows that have a column have a number there.
func mostlyNumbers(sample []sampleRow, column int) bool {
	numbers, others := 0, 0
	for _, r := range sample {
		if cell := r.cell(column); isNumber(cell) {
			numbers++
		} else if cell != "" && !r.marked {
			others++
		}
	}
	return numbers > 0 && numbers >= 2*others
}

// keyword reduces a column's name to its letters and digits, in lower case.
func keyword(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// isOneOf reports whether word is in a list of words with spaces between.
func isOneOf(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+word+" ")
}

// columnNamed returns the column of that name, exact or else in any case and punctuation, or −1.
func columnNamed(header []string, name string) int {
	if column := slices.Index(header, name); column >= 0 {
		return column
	}
	word := keyword(name)
	return slices.IndexFunc(header, func(cell string) bool { return word != "" && keyword(cell) == word })
}

// columnAt reads a column's position, counted from 1, or returns −1.
func columnAt(position string) int {
	if column, err := strconv.Atoi(position); err == nil && column >= 1 {
		return column - 1
	}
	return -1
}

// alignHeader puts a name over the column of row numbers that R writes without one.
func alignHeader(header []string, body []sampleRow) []string {
	for i, r := range body {
		if len(r.cells) != len(header)+1 || r.cells[0] != strconv.Itoa(i+1) {
			return header
		}
	}
	if len(body) < 3 {
		return header
	}
	return append([]string{""}, header...)
}

// excerpt shows a row in an error message.
func excerpt[Cell string | []byte](cells ...Cell) string {
	parts := make([]string, min(len(cells), 8))
	for i := range parts {
		parts[i] = string(cells[i])
	}
	joined := strings.Join(parts, " ")
	if len(joined) > 60 || len(parts) < len(cells) {
		joined = strings.ToValidUTF8(joined[:min(len(joined), 60)], "") + "…"
	}
	return strconv.Quote(joined)
}
