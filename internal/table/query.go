package table

import (
	"context"
	"io"
	"reflect"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Query writes the result of a query as it arrives. A statement with no result writes nothing.
func Query(ctx context.Context, w io.Writer, format Format, conn driver.Conn, query string, args ...any) error {
	ctx, cancel := context.WithCancel(ctx)
	rows, err := conn.Query(ctx, query, args...)
	if err != nil {
		cancel()
		if err == io.EOF { //nolint:errorlint // the driver wraps the EOF of a lost connection, and not this one, of no result
			return nil
		}
		return err
	}
	defer rows.Close()
	defer cancel() // first, or Close would read all that is left
	types := rows.ColumnTypes()
	if len(types) == 0 {
		return rows.Err()
	}
	columns, targets, values := make([]column, len(types)), make([]any, len(types)), make([]reflect.Value, len(types))
	for i, t := range types {
		columns[i] = column{t.Name(), t.ScanType()}
		if columns[i].kind == nil { // a bare NULL
			columns[i].kind = reflect.TypeFor[*string]()
		}
		target := reflect.New(columns[i].kind)
		targets[i], values[i] = target.Interface(), target.Elem()
	}
	return encode(w, format, columns, func(write func([]reflect.Value) error) error {
		for rows.Next() {
			for _, value := range values {
				value.SetZero() // the driver leaves some targets alone for a null
			}
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			if err := write(values); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
