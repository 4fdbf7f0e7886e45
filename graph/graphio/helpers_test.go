package graphio_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cavity/cavity/graph/graphio"
)

func read(text string, options graphio.Options) (*graphio.Network, error) {
	return graphio.Read(strings.NewReader(text), "input", options)
}

// describe lists a network's edges as "u-v" and its isolated nodes, in the order of the nodes.
func describe(n *graphio.Network) string {
	var parts []string
	for u, degree := range n.Graph.Degrees() {
		if degree == 0 {
			parts = append(parts, n.Names.Name(u))
		}
		for _, v := range n.Graph.Above(u) {
			parts = append(parts, n.Names.Name(u)+"-"+n.Names.Name(int(v)))
		}
	}
	return strings.Join(parts, "|")
}

func describeLabels(n *graphio.Network, labels *graphio.Labels) string {
	var parts []string
	for node, class := range labels.Class {
		parts = append(parts, n.Names.Name(node)+"="+slices.Concat([]string{"?"}, labels.Classes)[class+1])
	}
	return strings.Join(parts, "|")
}

func tempFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "labels.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expect checks a description or, if want begins with "error: ", that the error holds the rest.
func expect(t *testing.T, want string, err error, description func() string) {
	t.Helper()
	cause, wantsError := strings.CutPrefix(want, "error: ")
	switch {
	case err != nil && (!wantsError || !strings.Contains(err.Error(), cause)):
		t.Errorf("got the error %q, want %s", err, want)
	case err == nil && description() != want:
		t.Errorf("got %s, want %s", description(), want)
	}
}

type readCase struct{ name, text, want string }

func runCases(t *testing.T, options graphio.Options, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			n, err := read(c.text, options)
			expect(t, c.want, err, func() string { return describe(n) })
		})
	}
}
