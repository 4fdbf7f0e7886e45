package tests

import (
	"fmt"
)

// The larger graphs and their marginals travel in chunks, and the smaller in one message.
const sweepFile = `name: sweep
seed: 7
model: {n: [1000, 110000], q: 2, c: 3, epsilon: [4.5, 5.5], delta: 0.3}
graphs: 1
inference: {init: [random, planted], restarts: 3, max_sweeps: 60}
marginals: all
`

// runsPerNumber is how many runs the sweep has for each graph number.
const runsPerNumber = 4 * (3 + 1)

// sweep returns the arguments that give a command the sweep, with so many graphs for each point.
func (s *site) sweep(command string, graphs int) []string {
	s.write("sweep.yaml", sweepFile)
	args := []string{command, "sweep.yaml", "--set", fmt.Sprint("graphs=", graphs)}
	if command == "run" {
		args = append(args, "--plots=")
	}
	return args
}

type storedRun struct {
	ID, Group, Values string
	N, Nodes, NodeSum int
	Best              bool
	Marginals         uint64
}

func (s *site) storedSweep() []storedRun {
	s.t.Helper()
	return rows[storedRun](s, `
		SELECT run_id AS ID, toString((point, init, graph)) AS "Group", n AS N, best AS Best, Nodes, NodeSum, Marginals,
			toString((restart, converged, sweeps, free_energy, overlap, marginal_overlap, confusion, cityHash64(residuals))) AS "Values"
		FROM runs LEFT JOIN (
			SELECT run_id, count() AS Nodes, sum(node) AS NodeSum, sum(cityHash64(node, planted, probabilities)) AS Marginals
			FROM marginals GROUP BY run_id
		) AS m USING run_id
		WHERE experiment = 'sweep' ORDER BY run_id`)
}

// checkSweep fails unless each wanted run shows once, with whole marginals and one best restart to
// a group, and all equal those of a sweep that nothing disturbed.
func (s *site) checkSweep(graphs int) {
	s.t.Helper()
	got, ids, bests := s.storedSweep(), map[string]bool{}, map[string]int{}
	for _, run := range got {
		ids[run.ID] = true
		if run.Best {
			bests[run.Group]++
		}
		if run.Nodes != run.N || run.NodeSum != run.N*(run.N-1)/2 {
			s.t.Errorf("the marginals are not whole: %+v", run)
		}
	}
	if want := graphs * runsPerNumber; len(got) != want || len(ids) != want {
		s.t.Fatalf("%d rows show %d runs, of %d", len(got), len(ids), want)
	}
	for _, run := range got {
		if bests[run.Group] != 1 {
			s.t.Errorf("%s has %d best restarts", run.Group, bests[run.Group])
		}
	}
	if failures := rows[map[string]any](s, "SELECT * FROM failures"); len(failures) > 0 {
		s.t.Errorf("failures: %v", failures)
	}

	undisturbed := newSite(s.t)
	undisturbed.run(undisturbed.sweep("run", graphs)...)
	for i, want := range undisturbed.storedSweep() {
		if got[i] != want {
			s.t.Fatalf("got  %+v\nwant %+v", got[i], want)
		}
	}
}
