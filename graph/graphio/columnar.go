package graphio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/arrio"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"

	"github.com/cavity/cavity/graph"
)

// A recordSource opens a columnar file. It passes the names of the columns to choose, and returns
// batches that hold at least the two chosen, with their positions there.
type recordSource func(data []byte, pool memory.Allocator, choose func([]string) ([2]int, error)) (arrio.Reader, [2]int, error)

// readTable reads an Arrow or Parquet table that has a row for each edge. A row without a target
// names an isolated node.
func readTable(in io.Reader, open recordSource, options Options) (network *Network, err error) {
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
	records, columns, err := open(data, pool, func(header []string) (columns [2]int, err error) {
		weighted = hasWeights(header)
		if columns[0], columns[1], err = edgeColumns(header, options.Columns); err == nil && max(columns[0], columns[1]) >= len(header) {
			err = fmt.Errorf("it has %d columns, and the edges need column %d", len(header), max(columns[0], columns[1])+1)
		}
		return columns, err
	})
	for rows := 0; err == nil; {
		var record arrow.Record
		if record, err = records.Read(); err == nil {
			err = list.addColumns(record.Column(columns[0]), record.Column(columns[1]), rows)
			rows += int(record.NumRows())
		}
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		return nil, err
	}
	if weighted {
		list.weighted = list.count
	}
	return list.network(list.sortNodes())
}

func arrowRecords(data []byte, pool memory.Allocator, choose func([]string) ([2]int, error)) (arrio.Reader, [2]int, error) {
	// The file format is a stream between two marks. A stream cut between batches would read well.
	stream, isFile := bytes.CutPrefix(data, []byte("ARROW1\x00\x00"))
	if isFile && !bytes.HasSuffix(data, []byte("ARROW1")) || !isFile && !bytes.HasSuffix(data, []byte("\xff\xff\xff\xff\x00\x00\x00\x00")) {
		return nil, [2]int{}, errors.New("the Arrow data lack their end mark: the file is cut short, or its writer was not closed")
	}
	if !countsFit(stream) {
		return nil, [2]int{}, errors.New("the file is damaged: it claims more entries than it holds")
	}
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithAllocator(pool))
	if err != nil {
		return nil, [2]int{}, fmt.Errorf("the file is damaged: %w", err)
	}
	var header []string
	for _, field := range reader.Schema().Fields() {
		header = append(header, field.Name)
	}
	columns, err := choose(header)
	return reader, columns, err
}

func parquetRecords(data []byte, pool memory.Allocator, choose func([]string) ([2]int, error)) (arrio.Reader, [2]int, error) {
	source, err := file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(parquet.NewReaderProperties(pool)))
	if err != nil {
		return nil, [2]int{}, fmt.Errorf("the file is damaged or cut short: %w", err)
	}
	if err := graph.CheckSize(0, int(source.NumRows())); err != nil {
		return nil, [2]int{}, err
	}
	header := make([]string, source.MetaData().Schema.NumColumns())
	for i := range header {
		header[i] = source.MetaData().Schema.Column(i).Path()
	}
	columns, err := choose(header)
	if err != nil {
		return nil, columns, err
	}
	reader, err := pqarrow.NewFileReader(source, pqarrow.ArrowReadProperties{BatchSize: 1 << 16}, pool)
	if err != nil {
		return nil, columns, err
	}
	records, err := reader.GetRecordReader(context.Background(), columns[:], nil)
	return records, [2]int{0, 1}, err
}

// addColumns adds a batch of edges, which begins after the given number of rows.
func (l *edgeList) addColumns(sources, targets arrow.Array, rows int) error {
	u, err := l.columnKeys(sources)
	if err != nil {
		return err
	}
	v, err := l.columnKeys(targets)
	if err != nil {
		return err
	}
	if row := slices.Index(u, noLabel); row >= 0 {
		return fmt.Errorf("row %d has no source: fill it in or remove the row", rows+row+1)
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
	return l.addPart(edges, alone)
}

// columnKeys returns the key of each name in a column, or noLabel where there is none.
func (l *edgeList) columnKeys(column arrow.Array) ([]uint32, error) {
	// A damaged length must not be allocated. Every type read here takes a byte or more for a row.
	if buffers := column.Data().Buffers(); column.Len() > 0 && (len(buffers) < 2 || buffers[1] == nil || buffers[1].Len() < column.Len()) {
		return nil, fmt.Errorf("a column of nodes has the type %v, or is damaged: use whole numbers or strings", column.DataType())
	}
	key, err := l.keyOfRow(column)
	if err != nil {
		return nil, err
	}
	keys := make([]uint32, column.Len())
	for row := range keys {
		if keys[row] = noLabel; column.IsValid(row) {
			keys[row] = key(row)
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
	return nil, fmt.Errorf("a column of nodes has the type %v: use whole numbers or strings, or pass --columns", column.DataType())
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
