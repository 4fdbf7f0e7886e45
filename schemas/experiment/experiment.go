// Package experiment reads experiment files and model files, and names what an experiment asks for:
// its points, its solver settings, and the seeds and ids of its graphs and runs.
package experiment

import (
	"math"
	"time"

	"github.com/cavity/cavity/bp"
)

// Limits of an experiment.
const (
	MaxFileBytes = 4 << 20
	MaxNameBytes = 200
	MaxPoints    = 100_000
	MaxGraphs    = 1_000_000_000
	MaxRestarts  = 10_000
	// MaxRunsPerRound bounds the runs on one graph of every point.
	MaxRunsPerRound = 10_000_000
)

// Forever is Experiment.Graphs for a stream that goes on until it is cancelled.
const Forever = math.MaxUint32

// Marginals says which runs have their marginals stored.
type Marginals string

// The choices of Marginals.
const (
	AllMarginals  Marginals = "all"
	BestMarginals Marginals = "best"
	NoMarginals   Marginals = "none"
)

// Source is what defines an experiment: its file, and overrides of the form key.path=value.
type Source struct {
	File string // only for messages
	Text string
	Sets []string
}

// Experiment is a checked experiment file, with its defaults filled in.
type Experiment struct {
	Source      Source
	Name        string
	Description string
	Seed        uint64

	Model Grid
	// Files, if any, take the place of drawn graphs. Each is solved under every model of the grid.
	Files []File
	// Graphs is the number of graphs at each point, or Forever.
	Graphs int
	// Rate, if above 0, is the most graphs that are drawn in a second.
	Rate float64

	Inference Inference
	Marginals Marginals
	// KeepMarginals, if above 0, is how long marginals stay in the store.
	KeepMarginals time.Duration

	// Refine is nil unless the experiment asks for refinement.
	Refine *Refine
	Plots  []Plot
}

// File names a graph file. Relative paths start at the experiment file's directory.
type File struct {
	Path, Labels, LabelAttr string
	LargestComponent        bool
}

// Inference holds the solver's settings.
type Inference struct {
	Init []bp.Start
	// Restarts applies to the random and uniform starts.
	Restarts int
	// Steps lists runs of a fixed length, made from each of StepsInit.
	Steps []int
	// StepsInit defaults to Init.
	StepsInit        []bp.Start
	Tolerance        float64
	MaxSweeps        int
	Relabel, Damping bool
	// Known asks for runs under the model's parameters, and Learned for a run that learns them.
	Known, Learned bool
	// DegreeCorrection is "auto", "on" or "off". Under known parameters, auto is off.
	DegreeCorrection string
}

// Settings returns each way in which the experiment solves a graph.
func (e *Experiment) Settings() []Setting {
	in := e.Inference
	converged := Setting{Seed: e.Seed, Tolerance: in.Tolerance, MaxSweeps: in.MaxSweeps}
	var settings []Setting
	if in.Known {
		var correction string
		if in.DegreeCorrection == "on" {
			correction = "on"
		}
		for _, start := range in.Init {
			s := converged
			s.Init, s.NoRelabel, s.NoDamping, s.DegreeCorrection = start, !in.Relabel, !in.Damping, correction
			settings = append(settings, s)
		}
		for _, start := range in.StepsInit {
			for _, steps := range in.Steps {
				settings = append(settings, Setting{Seed: e.Seed, Init: start, Steps: steps, DegreeCorrection: correction})
			}
		}
	}
	if in.Learned {
		converged.Init, converged.DegreeCorrection = Learned, in.DegreeCorrection
		settings = append(settings, converged)
	}
	return settings
}

// Restarts returns the number of runs that the experiment makes of one graph under one setting.
func (e *Experiment) Restarts(s Setting) int {
	if s.Init.IsRandom() {
		return e.Inference.Restarts
	}
	return 1
}

// RunsPerGraph returns the number of runs on each graph.
func (e *Experiment) RunsPerGraph() int {
	var runs int
	for _, s := range e.Settings() {
		runs += e.Restarts(s)
	}
	return runs
}
