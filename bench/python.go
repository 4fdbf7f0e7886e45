package main

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cavity/cavity/graph/graphio"
	"github.com/cavity/cavity/sbm"
)

// pythonSeconds returns the time that peers.py measures for a job, without Python's start-up.
func (b *bench) pythonSeconds(arguments ...any) float64 {
	if b.python == "" {
		return math.NaN()
	}
	o := execute([]string{"OMP_NUM_THREADS=1"}, b.python, append([]any{"bench/peers.py"}, arguments...)...)
	return must(strconv.ParseFloat(strings.TrimSpace(string(o.stdout)), 64))
}

// generatingAndReading times library calls on both sides.
func (b *bench) generatingAndReading() {
	for _, family := range []sbm.Family{twoGroups, fourGroups} {
		in := b.familyInput(family)
		perEdge, m := 1e9/float64(in.edges), in.Model
		timed := func(do func()) float64 {
			return perEdge * median(9, func(int) float64 {
				start := time.Now()
				do()
				return time.Since(start).Seconds()
			})
		}
		ours := timed(func() {
			_, _, err := m.Sample(1)
			check(err)
		})
		arguments := []any{"sample", m.Affinity[0][0], m.Affinity[0][1]}
		for _, count := range m.Counts() {
			arguments = append(arguments, count)
		}
		compare("generating an edge, "+in.name, ours, "ns", "igraph", perEdge*b.pythonSeconds(arguments...), atLeast(10))

		ours = timed(func() { must(graphio.ReadFile(in.edgeList, graphio.Options{})) })
		compare("reading an edge, "+in.name, ours, "ns", "igraph", perEdge*b.pythonSeconds("read", in.edgeList), atLeast(10))
	}
}
