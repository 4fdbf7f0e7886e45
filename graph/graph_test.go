package graph

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNewEqualsASetOfEdges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 12).Draw(t, "n")
		codes := rapid.SliceOf(rapid.IntRange(0, n*n-1)).Draw(t, "edges")
		var edges []Edge
		var want []int
		for _, code := range codes {
			u, v := code/n, code%n
			if edges = append(edges, Edge{uint32(u), uint32(v)}); u != v {
				want = append(want, min(u, v)*n+max(u, v))
			}
		}
		wantDropped := Dropped{Loops: len(edges) - len(want), Repeats: len(want)}
		slices.Sort(want)
		want = slices.Compact(want)
		wantDropped.Repeats -= len(want)

		cut := rapid.IntRange(0, len(edges)).Draw(t, "cut")
		g, dropped, err := New(n, edges[:cut], edges[cut:])
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		degrees := make([]uint32, n)
		for u, v := range g.All() {
			got = append(got, u*n+v)
			degrees[u]++
			degrees[v]++
		}
		if !slices.Equal(got, want) || dropped != wantDropped || !slices.Equal(g.Degrees(), degrees) || g.Nodes() != n || g.Edges() != len(want) {
			t.Fatalf("got %v less %+v, want %v less %+v", got, dropped, want, wantDropped)
		}
		if _, err := FromRows(g.Rows()); err != nil {
			t.Fatal(err)
		}
	})
}

func TestBadGraphsAreRefused(t *testing.T) {
	if _, _, err := New(2, []Edge{{0, 2}}); err == nil {
		t.Error("New took a node out of range")
	}
	if _, _, err := New(MaxNodes + 1); err == nil {
		t.Error("New took too many nodes")
	}
	for name, rows := range map[string][2][]uint32{
		"no offsets":        {nil, nil},
		"offsets too short": {{0, 1, 1}, {1, 1}},
		"offsets too long":  {{0, 9, 1, 1}, {1}},
		"a loop":            {{0, 1, 1}, {0}},
		"a repeat":          {{0, 2, 2}, {1, 1}},
		"unsorted":          {{0, 2, 2, 2}, {2, 1}},
		"out of range":      {{0, 1, 1}, {2}},
	} {
		if _, err := FromRows(rows[0], rows[1]); err == nil {
			t.Errorf("FromRows took %s", name)
		}
	}
}
