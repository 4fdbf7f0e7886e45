package dashboard

import (
	"strings"
	"testing"
	"time"
)

// BenchmarkPages times each page with 1,000,000 runs and 100,000,000 node marginals stored.
// The goal is 300 ms. "first-ms" is the first visit, before the dashboard has anything in memory,
// and "whole-ms" is until that page has its plots. The largest experiment is still running.
func BenchmarkPages(b *testing.B) {
	f := newFixture(b)
	const grid = "model: {n: 100000, q: 2, c: 3, epsilon: {from: 0, to: 4.8, step: 0.2}, delta: [0, 0.1, 0.2, 0.3, 0.4]}\n"
	f.invent(f.submit("name: curves\n"+grid+"graphs: 4\ninference: {restarts: 2}"), 0, 4)
	f.invent(f.submit(`{name: plane, graphs: 4, marginals: none, inference: {restarts: 1},
		model: {n: 100000, q: 2, c: 4, epsilon: {from: 0, to: 4.9, step: 0.1}, delta: {from: 0, to: 0.38, step: 0.02}}}`), 0, 4)
	stream := f.submit("name: stream\nseed: 2\nmarginals: none\n" + grid + "graphs: 2000\ninference: {init: [random, planted], restarts: 4}")
	for graph := 0; graph < 1592; graph += 398 { // several parts, as a store in use has
		f.invent(stream, graph, graph+398)
	}
	f.check(f.db.Conn().Exec(b.Context(), `
		INSERT INTO marginal_rows (run_id, first_node, point, setting, graph, restart, marginals_until, planted_bytes, marginal_bytes)
		SELECT run_id, first_node, point, setting, graph, restart, 4294967295,
			(SELECT repeat(unhex('00000100'), 25000)),
			(SELECT unhex(arrayStringConcat(arrayMap(i -> hex(toFloat32(abs(i % 2 - sipHash64(intDiv(i, 2)) % 1000 / 1000))), range(100000)))))
		FROM (SELECT run_id, point, setting, graph, restart FROM run_rows WHERE marginals_until > 0) ARRAY JOIN [0, 50000] AS first_node
		SETTINGS max_block_size = 100`))
	var runs, marginals uint64
	f.check(f.db.Conn().QueryRow(b.Context(), "SELECT count() FROM run_rows").Scan(&runs))
	f.check(f.db.Conn().QueryRow(b.Context(), "SELECT sum(intDiv(length(marginal_bytes), 8)) FROM marginal_rows").Scan(&marginals))
	if runs != 1_000_000 || marginals != 100_000_000 {
		b.Fatalf("the store has %d runs and %d marginals", runs, marginals)
	}

	links := func(name string) (point, run string) {
		var pointID uint64
		var runID string
		const query = "SELECT point, run_id FROM runs WHERE experiment = ? AND graph = 0 LIMIT 1"
		f.check(f.db.Conn().QueryRow(b.Context(), query, name).Scan(&pointID, &runID))
		return pointLink(name, pointID), runLink(name, runID)
	}
	point, run := links("curves")
	streamPoint, streamRun := links("stream")
	for _, page := range []link{
		{"overview", ""},
		{"experiment/1000-runs", experimentLink("curves")},
		{"experiment/1000-cells", experimentLink("plane")},
		{"experiment/995000-runs", experimentLink("stream")},
		{"point/8-runs", point},
		{"point/7960-runs", streamPoint},
		{"run/with-marginals", run},
		{"run/without", streamRun},
	} {
		b.Run(page.Text, func(b *testing.B) {
			start := time.Now()
			body := f.get(page.To)
			first := time.Since(start)
			for strings.Contains(body, `id="averaging"`) {
				body = f.get(page.To)
			}
			complete := time.Since(start)
			var slowest time.Duration
			for b.Loop() {
				start := time.Now()
				f.get(page.To)
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/page")
			b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
			b.ReportMetric(first.Seconds()*1000, "first-ms")
			b.ReportMetric(complete.Seconds()*1000, "whole-ms")
		})
	}
}
