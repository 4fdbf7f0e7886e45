package schemas

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/sbm"
	"github.com/cavity/cavity/schemas/experiment"
)

// Job says what to do with a graph.
type Job struct {
	// Solver, unless 0, is the bp.Version that the worker must have.
	Solver int `json:"solver,omitempty"`
	// Name labels a graph that is published from outside.
	Name string `json:"name,omitempty"`

	// Sizes and Affinity are the model. If every run learns it, Q alone will do.
	Q        int         `json:"q,omitempty"`
	Sizes    []float64   `json:"sizes,omitempty"`
	Affinity [][]float64 `json:"affinity,omitempty"`

	// Seed draws the graph, and chooses its random starts.
	Seed  uint64 `json:"seed,omitempty"`
	Tasks []Task `json:"runs,omitempty"`

	// Marginals defaults to all, and MarginalsUntil to Forever.
	Marginals      experiment.Marginals `json:"marginals,omitempty"`
	MarginalsUntil uint32               `json:"marginals_until,omitempty"`
}

// Task asks for some restarts under one setting.
type Task struct {
	experiment.Setting
	// Restarts defaults to restart 0 alone.
	Restarts []int `json:"restarts,omitempty"`
}

// Order asks a generator to publish a job. It travels as JSON.
type Order struct {
	Job
	// Nodes is the size of the graph, and Edges about how many it will have.
	Nodes int `json:"nodes"`
	Edges int `json:"edges"`
	// Contents, unless 0, names a stored graph to take in place of drawing one.
	Contents uint64 `json:"contents,omitempty"`
	// Parts is the number of jobs among which to share the runs.
	Parts int `json:"parts"`
}

// Model returns the job's model, for a graph of this size.
func (j Job) Model(nodes int) sbm.Model {
	return sbm.Model{N: nodes, Sizes: j.Sizes, Affinity: j.Affinity}
}

// Normalize fills in the defaults, and returns an error if the job cannot be done.
func (j *Job) Normalize() error {
	j.Q = cmp.Or(j.Q, len(j.Sizes))
	j.Marginals, j.MarginalsUntil = cmp.Or(j.Marginals, experiment.AllMarginals), cmp.Or(j.MarginalsUntil, Forever)
	if len(j.Tasks) == 0 {
		j.Tasks = []Task{{}}
	}
	needsModel := j.Sizes != nil || j.Affinity != nil
	for i := range j.Tasks {
		if err := j.Tasks[i].normalize(); err != nil {
			return fmt.Errorf("runs[%d]: %w", i, err)
		}
		needsModel = needsModel || j.Tasks[i].Init != experiment.Learned
	}
	if needsModel {
		if err := j.Model(0).ValidateGroups(); err != nil {
			return fmt.Errorf("sizes and affinity: %w", err)
		}
	}
	switch {
	case j.Solver != 0 && j.Solver != bp.Version:
		return fmt.Errorf("the job is for version %d of the solver, and this worker has version %d: run the same cavity everywhere", j.Solver, bp.Version)
	case j.Q < 1 || j.Q > sbm.MaxGroups || needsModel && j.Q != len(j.Sizes):
		return fmt.Errorf("q is %d: it must be the number of sizes, from 1 to %d", j.Q, sbm.MaxGroups)
	case !slices.Contains([]experiment.Marginals{experiment.AllMarginals, experiment.BestMarginals, experiment.NoMarginals}, j.Marginals):
		return fmt.Errorf("marginals is %q: use all, best or none", j.Marginals)
	}
	return nil
}

func (t *Task) normalize() error {
	t.Setting = t.WithDefaults()
	if len(t.Restarts) == 0 {
		t.Restarts = []int{0}
	}
	switch {
	case slices.Min(t.Restarts) < 0 || slices.Max(t.Restarts) >= experiment.MaxRestarts:
		return fmt.Errorf("restarts are numbered from 0 to %d", experiment.MaxRestarts-1)
	case !slices.Contains([]string{"on", "off", "auto"}, t.DegreeCorrection):
		return errors.New("degree_correction must be on, off or auto")
	}
	return t.Options().Validate()
}

// Runs counts the runs that the job asks for.
func (j Job) Runs() int {
	var runs int
	for _, task := range j.Tasks {
		runs += len(task.Restarts)
	}
	return runs
}

// Part returns the job with only the part-th of so many equal shares of its runs.
func (j Job) Part(part, parts int) Job {
	from, to := j.Runs()*part/parts, j.Runs()*(part+1)/parts
	all := j.Tasks
	j.Tasks = nil
	for _, task := range all {
		count := len(task.Restarts)
		if low, high := max(from, 0), min(to, count); low < high {
			j.Tasks = append(j.Tasks, Task{task.Setting, task.Restarts[low:high]})
		}
		from, to = from-count, to-count
	}
	return j
}

// Memory returns about how many bytes a worker needs for the job, on a graph of this size.
func (j Job) Memory(nodes, edges int) int64 {
	var solver int64
	for _, task := range j.Tasks {
		needed := bp.MemoryNeeded(nodes, edges, j.Q, task.Options())
		if task.Init == experiment.Learned {
			needed *= 2 // a fit holds its starts, and its best run so far
		}
		solver = max(solver, needed)
	}
	// The graph is held as it came and decoded. Marginals are held for the best run, and encoded.
	return solver + 2*GraphBytes(nodes, edges) + 8*int64(nodes) + 2*MarginalBytes(nodes, j.Q)
}
