package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/cavity/cavity/graph"
)

// A tableFormat reads a columnar file. It passes the names of the columns to choose, and then the
// two chosen to add, a batch of rows at a time. A batch of a column may come in several arrays.
type tableFormat func(data []byte, pool memory.Allocator, choose func([]string) ([2]int, error), add func(ends [2][]arrow.Array) error) error

// readTable reads an Arrow or Parquet table that has a row for each edge. A row without a target
// names an isolated node.
func readTable(in io.Reader, read tableFormat, options Options) (network *Network, err error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxTable+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxTable {
		return nil, fmt.Errorf("it is larger than the limit of %d bytes: write it as an edge list", MaxTable)
	}
	// The library panics on some damaged files.
	defer func() {
		if cause := recover(); cause != nil {
			network, err = nil, fmt.Errorf("the file is damaged: %v", cause)
		}
	}()

	var list edgeList
	weighted := false
	pool := boundedAllocator{memory.DefaultAllocator, min(MaxTable, 1000*len(data)+1<<24)}
	choose := func(header []string) (columns [2]int, err error) {
		weighted = hasWeights(header)
		if columns[0], columns[1], err = edgeColumns(header, options.Columns); err == nil && max(columns[0], columns[1]) >= len(header) {
			err = fmt.Errorf("it has %d columns, and the edges need column %d", len(header), max(columns[0], columns[1])+1)
		}
		return columns, err
	}
	rows := 0
	err = read(data, pool, choose, func(ends [2][]arrow.Array) error {
		added, err := list.addColumns(ends, rows)
		rows += added
		return err
	})
	if err != nil {
		return nil, err
	}
	if weighted {
		list.weighted = list.count
	}
	return list.network(list.sortNodes())
}

// addColumns adds a batch of edges, which begins after the given number of rows, and returns its own.
func (l *edgeList) addColumns(ends [2][]arrow.Array, rows int) (int, error) {
	var keys [2][]uint32
	for end, arrays := range ends {
		for _, column := range arrays {
			var err error
			if keys[end], err = l.appendKeys(keys[end], column); err != nil {
				return 0, err
			}
		}
	}
	u, v := keys[0], keys[1]
	if len(u) != len(v) {
		return 0, errors.New("the file is damaged: its columns differ in length")
	}
	if row := slices.Index(u, noLabel); row >= 0 {
		return 0, fmt.Errorf("row %d has no source: fill it in or remove the row", rows+row+1)
	}
	edges := make([]graph.Edge, 0, len(u))
	var alone []uint32
	for row := range u {
		if v[row] == noLabel {
			alone = append(alone, u[row])
		} else {
			edges = append(edges, graph.Edge{U: u[row], V: v[row]})
		}
	}
	return len(u), l.addPart(edges, alone)
}

// appendKeys appends the key of each name in a column, or noLabel where there is none.
func (l *edgeList) appendKeys(keys []uint32, column arrow.Array) ([]uint32, error) {
	// A damaged length must not be allocated. Every type read here takes a byte or more for a row.
	if buffers := column.Data().Buffers(); column.Len() > 0 && (len(buffers) < 2 || buffers[1] == nil || buffers[1].Len() < column.Len()) {
		return nil, fmt.Errorf("a column of nodes has the type %v, or is damaged: use whole numbers or strings", column.DataType())
	}
	key, err := l.keyOfRow(column)
	if err != nil {
		return nil, err
	}
	keys = slices.Grow(keys, column.Len())
	for row := range column.Len() {
		if column.IsValid(row) {
			keys = append(keys, key(row))
		} else {
			keys = append(keys, noLabel)
		}
	}
	return keys, nil
}

func (l *edgeList) keyOfRow(column arrow.Array) (func(row int) uint32, error) {
	var name []byte
	fromText := func(text string) uint32 {
		if name = bytes.TrimSpace(append(name[:0], text...)); len(name) == 0 {
			return noLabel
		}
		return l.keys.key(name)
	}
	fromNumber := func(number int64) uint32 {
		if 0 <= number && number < textKey {
			return uint32(number)
		}
		name = strconv.AppendInt(name[:0], number, 10)
		return l.keys.key(name)
	}
	switch column := column.(type) {
	case *array.Int64:
		return func(row int) uint32 { return fromNumber(column.Value(row)) }, nil
	case *array.Int32:
		return func(row int) uint32 { return fromNumber(int64(column.Value(row))) }, nil
	case *array.Uint32:
		return func(row int) uint32 { return fromNumber(int64(column.Value(row))) }, nil
	case *array.Float64: // what pandas makes of whole numbers with gaps
		return func(row int) uint32 {
			if text := strconv.FormatFloat(column.Value(row), 'f', -1, 64); text != "NaN" {
				return fromText(text)
			}
			return noLabel
		}, nil
	case *array.Binary:
		return func(row int) uint32 { return fromText(column.ValueString(row)) }, nil
	case *array.Dictionary:
		key, err := l.keyOfRow(column.Dictionary())
		return func(row int) uint32 { return key(column.GetValueIndex(row)) }, err
	case *array.String, *array.LargeString, *array.StringView, *array.Int8, *array.Int16, *array.Uint8, *array.Uint16, *array.Uint64:
		return func(row int) uint32 { return fromText(column.ValueStr(row)) }, nil
	}
	return nil, errColumnType(column.DataType())
}

func errColumnType(kind arrow.DataType) error {
	return fmt.Errorf("a column of nodes has the type %v: use whole numbers or strings, or pass --columns", kind)
}

// A boundedAllocator refuses the sizes that only a damaged file claims.
type boundedAllocator struct {
	memory.Allocator
	limit int
}

func (a boundedAllocator) Allocate(size int) []byte {
	a.check(size)
	return a.Allocator.Allocate(size)
}

func (a boundedAllocator) Reallocate(size int, old []byte) []byte {
	a.check(size)
	return a.Allocator.Reallocate(size, old)
}

func (a boundedAllocator) check(size int) {
	if size > a.limit {
		panic(fmt.Sprintf("it claims a buffer of %d bytes", size))
	}
}
