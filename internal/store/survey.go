package store

import (
	"context"
)

// Span is a range of graph numbers, To excluded.
type Span struct{ From, To uint32 }

// RunKey says which run of an experiment a row is.
type RunKey struct {
	Point, Setting uint64
	Graph, Restart uint32
}

// GraphKey says which graph of an experiment a row is about.
type GraphKey struct {
	Point uint64 `ch:"point"`
	Graph uint32 `ch:"graph"`
}

const completeRuns = `runs WHERE experiment = ? AND (point, setting) IN (SELECT point, setting FROM wanted WHERE experiment = ? AND NOT external)
	AND graph >= ? AND graph < ? AND complete`

// Stored returns the experiment's runs that need not be made again: they are stored, with their
// marginals if it wants them.
func (s *Store) Stored(ctx context.Context, name string, span Span) (map[RunKey]bool, error) {
	type group struct {
		Point    uint64   `ch:"point"`
		Setting  uint64   `ch:"setting"`
		Graphs   []uint32 `ch:"graph_list"`
		Restarts []uint32 `ch:"restart_list"`
	}
	groups, err := Rows[group](ctx, s, Query{
		"SELECT point, setting, groupArray(graph) AS graph_list, groupArray(restart) AS restart_list FROM " + completeRuns + " GROUP BY point, setting",
		[]any{name, name, span.From, span.To},
	})
	stored := map[RunKey]bool{}
	for _, g := range groups {
		for i, graph := range g.Graphs {
			stored[RunKey{g.Point, g.Setting, graph, g.Restarts[i]}] = true
		}
	}
	return stored, err
}

// CountStored returns the number of runs that Stored would.
func (s *Store) CountStored(ctx context.Context, name string, span Span) (count uint64, err error) {
	err = s.conn.QueryRow(ctx, "SELECT count() FROM "+completeRuns, name, name, span.From, span.To).Scan(&count)
	return count, err
}

// FailedGraphs returns the graphs that have failed since the submission.
func (s *Store) FailedGraphs(ctx context.Context, d Definition) (map[GraphKey]bool, error) {
	// The view is slow to plan, and the table is nearly always empty.
	const recent = "failure_rows WHERE experiment = ? AND toUnixTimestamp64Micro(failed) >= ? LIMIT 1"
	rows, err := Rows[GraphKey](ctx, s, Select[GraphKey](recent, d.Name, d.Submission))
	if len(rows) > 0 {
		rows, err = Rows[GraphKey](ctx, s, Select[GraphKey]("failures WHERE experiment = ?", d.Name))
	}
	failed := map[GraphKey]bool{}
	for _, key := range rows {
		failed[key] = true
	}
	return failed, err
}

// FreeBytes returns the room left on ClickHouse's disk. It is not known to a user who may not read
// system.disks, or while the server is away.
func (s *Store) FreeBytes(ctx context.Context) (free uint64, known bool) {
	err := s.conn.QueryRow(ctx, "SELECT free_space FROM system.disks WHERE name = 'default'").Scan(&free)
	return free, err == nil
}
