package experiment

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"

	"github.com/cavity/cavity/bp"
)

// Parse reads and checks an experiment. An error names the line or the override at fault.
// The name defaults to the file's, without its extension.
func Parse(source Source) (*Experiment, error) {
	e := &Experiment{
		Source: source,
		Name:   strings.TrimSuffix(filepath.Base(source.File), filepath.Ext(source.File)),
		Seed:   1, Graphs: 1, Marginals: AllMarginals,
		Inference: Inference{
			Init: []bp.Start{bp.Random}, Restarts: 1, Tolerance: bp.DefaultTolerance, MaxSweeps: bp.DefaultMaxSweeps,
			Relabel: true, Damping: true, DegreeCorrection: "auto",
		},
	}
	r := newReader(source.File)
	if err := r.document(source.Text, r.experiment(e)); err != nil {
		return nil, err
	}
	for _, override := range source.Sets {
		if err := r.set(override, r.experiment(e)); err != nil {
			return nil, err
		}
	}
	e.fillDefaults()
	if key, err := e.check(); err != nil {
		return nil, r.blame(key, err)
	}
	return e, nil
}

func (r *reader) experiment(e *Experiment) decoder {
	return r.mapping(map[string]decoder{
		"name":           into(&e.Name, text),
		"description":    into(&e.Description, optionalText),
		"seed":           into(&e.Seed, seed),
		"model":          r.grid(&e.Model),
		"files":          into(&e.Files, listOf(r, r.graphFile)),
		"graphs":         into(&e.Graphs, graphCount),
		"rate":           into(&e.Rate, positive),
		"inference":      r.inference(&e.Inference),
		"marginals":      into(&e.Marginals, word(AllMarginals, BestMarginals, NoMarginals)),
		"keep_marginals": into(&e.KeepMarginals, duration),
		"refine":         r.refine(&e.Refine),
		"plots": into(&e.Plots, listOf(r, func(node ast.Node) (Plot, error) {
			plot, err := tagged(Plot{})(node)
			if err != nil {
				return plot, err
			}
			return plot, plot.Validate()
		})),
	})
}

func (r *reader) inference(in *Inference) decoder {
	starts := listOf(r, word(bp.Random, bp.Prior, bp.Planted, bp.Uniform))
	return r.mapping(map[string]decoder{
		"init":     into(&in.Init, starts),
		"restarts": into(&in.Restarts, count(MaxRestarts)),
		"steps": func(node ast.Node) (err error) {
			if list, ok := node.(*ast.SequenceNode); ok && len(list.Values) == 0 {
				in.Steps = nil
				return nil
			}
			in.Steps, err = r.countAxis(bp.SweepLimit)(node)
			return err
		},
		"steps_init":        into(&in.StepsInit, starts),
		"tolerance":         into(&in.Tolerance, positive),
		"max_sweeps":        into(&in.MaxSweeps, count(bp.SweepLimit)),
		"relabel":           into(&in.Relabel, boolean),
		"damping":           into(&in.Damping, boolean),
		"degree_correction": into(&in.DegreeCorrection, word("auto", "on", "off")),
		"parameters": func(node ast.Node) error {
			choices, err := listOf(r, word("known", "learned"))(node)
			in.Known, in.Learned = slices.Contains(choices, "known"), slices.Contains(choices, "learned")
			return err
		},
	})
}

func (r *reader) graphFile(node ast.Node) (f File, err error) {
	if node.Type() != ast.MappingType {
		f.Path, err = text(node)
		return f, err
	}
	err = r.mapping(map[string]decoder{
		"path": into(&f.Path, text), "labels": into(&f.Labels, text), "label_attr": into(&f.LabelAttr, text),
		"largest_component": into(&f.LargestComponent, boolean),
	})(node)
	if err == nil && f.Path == "" {
		err = errors.New("path is missing")
	}
	return f, err
}

func graphCount(node ast.Node) (int, error) {
	if isWord(node, "forever") {
		return Forever, nil
	}
	graphs, err := count(MaxGraphs)(node)
	if err != nil {
		err = fmt.Errorf("%w, or the word forever", err)
	}
	return graphs, err
}

func (e *Experiment) fillDefaults() {
	in := &e.Inference
	if in.StepsInit == nil {
		in.StepsInit = in.Init
	}
	in.Init, in.StepsInit, in.Steps = distinct(in.Init), distinct(in.StepsInit), distinct(in.Steps)
	if !in.Known && !in.Learned {
		in.Known = len(e.Files) == 0 || e.Model.hasParameters()
		in.Learned = !in.Known
	}
	if e.Model.DegreeCorrected {
		in.DegreeCorrection = "on"
	}
}

func distinct[T comparable](values []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

// CheckName returns an error unless name can be an experiment's.
func CheckName(name string) error {
	if name == "" || len(name) > MaxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the name must be one line of 1 to %d bytes", MaxNameBytes)
	}
	return nil
}

// check returns the first fault that involves several keys, and the key to blame.
func (e *Experiment) check() (key string, err error) {
	if err := CheckName(e.Name); err != nil {
		return "name", err
	}
	if key, err := e.checkFiles(); err != nil {
		return key, err
	}
	points, err := e.Points()
	if err != nil {
		return "model." + subject(err), err
	}
	if err := e.checkRefine(); err != nil {
		return "refine", err
	}
	count := len(points) * max(len(e.Files), 1)
	const maxSettings = 1000
	switch settings := len(e.Settings()); {
	case settings == 0:
		return "inference.init", errors.New("init is empty, so there is nothing to run")
	case settings > maxSettings:
		return "inference.steps", fmt.Errorf("the starts and steps make %d settings, and the limit is %d", settings, maxSettings)
	case count > MaxPoints:
		return "files", fmt.Errorf("the files and models make %d points, and the limit is %d", count, MaxPoints)
	case count*e.RunsPerGraph() > MaxRunsPerRound:
		return "inference.restarts", fmt.Errorf("%d points with %d runs each pass the limit of %d: use fewer points or restarts", count, e.RunsPerGraph(), MaxRunsPerRound)
	}
	return "", nil
}

func (e *Experiment) checkFiles() (key string, err error) {
	in := e.Inference
	switch {
	case len(e.Files) == 0 && e.Model.N == nil:
		return "model", errors.New("model.n is missing: give the number of nodes, or name graph files under files")
	case len(e.Files) == 0:
		return "", nil
	case e.Model.N != nil:
		return "model.n", errors.New("n comes from the graph files: leave it out")
	case e.Graphs != 1:
		return "graphs", errors.New("each file is one graph: leave graphs out")
	case !e.Model.hasParameters() && e.Model.Q == nil:
		return "files", errors.New("model.q is missing: give the number of groups to find in the files")
	case !e.Model.hasParameters() && in.Known:
		return "inference.parameters", errors.New("known parameters need a model: give c and epsilon, or sizes and affinity")
	}
	unlabeled := slices.IndexFunc(e.Files, func(f File) bool { return f.Labels == "" && f.LabelAttr == "" })
	if unlabeled >= 0 && slices.ContainsFunc(e.Settings(), func(s Setting) bool { return s.Init == bp.Planted }) {
		return "inference.init", fmt.Errorf("the planted start needs labels, and %s has none: give labels or label_attr", e.Files[unlabeled].Path)
	}
	return "", nil
}

// subject returns the first word of a model's error, which is the parameter at fault.
func subject(err error) string {
	message := err.Error()
	return message[:max(strings.IndexAny(message, " ["), 0)]
}
