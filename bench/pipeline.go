package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// sweep is what one `cavity run` cost, and what it stored.
type sweep struct {
	outcome      `json:"-"`
	cpuSeconds   float64
	Runs, Graphs float64
	SolveSeconds float64 `json:"solve_seconds"`
}

// runExperiment runs an experiment in an empty store, which it leaves in b.path("data").
func (b *bench) runExperiment(name string, sets ...string) sweep {
	data := b.path("data")
	check(os.RemoveAll(data))
	execute(nil, b.cavity, "status", "--data", data) // the engine is fetched and the tables made only once
	arguments := []any{"run", name, "--data", data, "--plots", ""}
	for _, set := range sets {
		arguments = append(arguments, "--set", set)
	}
	before := busySeconds()
	run := execute(nil, b.cavity, arguments...)
	cpu := busySeconds() - before
	const query = "SELECT count() AS runs, uniqExact(point, graph) AS graphs, sum(seconds) AS solve_seconds FROM runs"
	var rows []sweep
	check(json.Unmarshal(execute(nil, b.cavity, "sql", query, "--data", data, "--format", "json").stdout, &rows))
	rows[0].outcome, rows[0].cpuSeconds = run, cpu
	return rows[0]
}

// busySeconds returns the CPU time of the whole machine, since a command's own leaves out its servers.
func busySeconds() float64 {
	var user, nice, system, idle, waiting, hard, soft float64
	must(fmt.Sscanf(string(must(os.ReadFile("/proc/stat"))), "cpu %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &hard, &soft))
	const ticksPerSecond = 100
	return (user + nice + system + hard + soft) / ticksPerSecond
}

// overhead returns the milliseconds of CPU outside the solver's runs, the servers' included.
func (s sweep) overhead() float64 { return 1000 * (s.cpuSeconds - s.SolveSeconds) }

func (b *bench) pipeline() {
	fig1 := b.runExperiment("fig1", "marginals=all")
	report("CPU outside the solver, fig1 with all marginals", fig1.overhead()/fig1.Runs, "ms a run", atMost(30))
	// The cost outside the solver does not depend on the sweeps, so few will do.
	fig3 := b.runExperiment("fig3", "marginals=none", "graphs=1", "inference.max_sweeps=20")
	report("CPU outside the solver, fig3 with none", fig3.overhead()/fig3.Graphs, "ms a graph", atMost(100))
	small := b.runExperiment("quickstart", "model.n=1000", "graphs=150")
	report("graphs of n 1,000 through `run`", small.Runs/small.seconds, "runs a second", atLeast(500))

	report("`run quickstart`", b.runExperiment("quickstart").seconds, "s", atMost(10))
	seconds := func(arguments ...any) float64 {
		return median(3, func(int) float64 {
			return execute(nil, b.cavity, append(arguments, "--data", b.path("data"))...).seconds
		})
	}
	report("— again, with nothing left to do but the plots", seconds("run", "quickstart", "--plots", b.path("plots")), "s", atMost(1))
	report("`results quickstart`", seconds("results", "quickstart"), "s", noGoal)
	report("`sql \"select 1\"`", seconds("sql", "select 1"), "s", atMost(1))
}

func (b *bench) pipelineScale() {
	s := b.runExperiment("quickstart", "model={n: 1e7, c: 8, epsilon: 7, delta: 0.2}", "graphs=1")
	report("one graph of n 10,000,000, q 2, c 8 through `run`, with its marginals", s.seconds, "s", noGoal)
	report("— of that in the solver", s.SolveSeconds, "s", noGoal)
	report("— its peak memory, without the servers", s.peakGB, "GB", noGoal)
}
