// Package migrations holds the ClickHouse tables and views, as one SQL file for each version of the
// stored format. A released file never changes: the next version is a new file.
package migrations

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed *.sql
var files embed.FS

// All returns the statements of each version in order, starting with version 1.
func All() [][]string {
	names, _ := fs.Glob(files, "*.sql") // embedded files cannot fail to be read
	versions := make([][]string, len(names))
	for i, name := range names {
		text, _ := files.ReadFile(name)
		versions[i] = strings.Split(strings.TrimSuffix(string(text), ";\n"), ";\n")
	}
	return versions
}
