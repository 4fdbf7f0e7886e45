package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/bp/internal/match"
)

// A start gets this far before it is judged. Only the winner goes on to the full tolerance.
const (
	roughTolerance = 1e-2
	roughSweeps    = 30
)

// A kind is one of the models that are compared.
type kind struct {
	q         int
	corrected bool
}

// A trial is where one start led.
type trial struct {
	*bp.Result
	kind
}

// A search looks for the best fit of one kind. It makes its starts in rounds whose size depends on
// the graph alone, so that its result does not depend on the threads.
type search struct {
	*fitter
	kind
	best *trial
	// starts counts all the starts, planned those from the plan, agreeing those that reached the best
	// likelihood, and idle those since it last rose.
	starts, planned, agreeing, idle int
	// adopted holds the other searches' fits that this one has started from.
	adopted map[*trial]bool
}

// plan returns the search's next start. The early ones are those most likely to be right.
func (s *search) plan() start {
	s.planned++
	few, many := 1+s.q/8, 2+s.q/2
	if s.q <= 8 {
		many = s.q + 2
	}
	degrees := randomModel(+1)
	if !s.corrected {
		degrees = byDegree
	}
	opening := []start{spectral(0, 0), randomModel(+1), spectral(0, many), degrees, spectral(+1, 0), spectral(-1, 0)}
	if s.q > 4 {
		opening[1] = spectral(0, few)
	}
	if s.planned <= len(opening) {
		return opening[s.planned-1]
	}
	best := s.best.Result
	cycle := []start{
		regroup(best, +1, few), regroup(best, +1, many), spectral(0, 3*many), regroup(best, -1, few),
		regroup(best, +1, 0), randomModel(+1), regroup(best, +1, few), spectral(+1, many),
		regroup(best, +1, many), randomModel(-1), regroup(best, +1, few), spectral(0, few),
	}
	return cycle[(s.planned-len(opening)-1)%len(cycle)]
}

// patience is the number of starts in a row that may fail to do better before the search ends.
// Small graphs get more, since theirs cost little and have more local optima.
func (s *search) patience() int {
	work := (s.edges() + float64(s.nodes())) * float64(s.q) * (1 + float64(s.q)/16)
	return int(max(8, min(32, 1e6/work)))
}

// isDone reports whether more starts are unlikely to do better.
func (s *search) isDone() bool {
	switch {
	case s.q == 1 || s.edges() == 0:
		return s.best != nil
	case s.options.Starts > 0:
		return s.starts >= s.options.Starts
	case s.agreeing >= 2 && s.nodes() >= 5000 && s.outliers(s.q) == s.q:
		// The spectrum shows just q groups, and two starts found the same ones.
		return true
	}
	return s.idle >= s.patience() || s.starts >= 6*s.patience()
}

// finish makes starts until the search is done.
func (s *search) finish(ctx context.Context) error {
	for !s.isDone() {
		if err := s.round(ctx); err != nil {
			return err
		}
	}
	return nil
}

// round makes the given starts side by side, or if there are none the plan's next.
func (s *search) round(ctx context.Context, starts ...start) error {
	switch {
	case s.q == 1 || s.edges() == 0:
		starts = []start{byDegree}
	case len(starts) > 0:
	case s.starts+1 == s.options.Starts:
		starts = []start{s.plan()}
	default:
		starts = []start{s.plan(), s.plan()}
	}
	// Runs side by side never wait for each other, but take twice the memory.
	atOnce := min(len(starts), s.options.Threads)
	if bp.MemoryNeeded(s.nodes(), int(s.edges()), s.q, bp.Options{}) > 256<<20 {
		atOnce = 1
	}
	trials := make([]*trial, len(starts))
	err := inParallel(ctx, len(starts), atOnce, func(i int) (err error) {
		trials[i], err = s.attempt(s.starts+i, s.options.Threads/atOnce).try(ctx, starts[i])
		return err
	})
	if err != nil {
		return err
	}
	for _, t := range trials {
		s.record(t)
	}
	return nil
}

func (s *search) attempt(number, threads int) attempt {
	stream := uint64(s.q)<<32 | uint64(number)<<1
	if s.corrected {
		stream++
	}
	return attempt{s.fitter, s.kind, rand.New(rand.NewPCG(s.options.Seed, stream*0x9e3779b97f4a7c15)), threads}
}

func (s *search) record(t *trial) {
	// Rough runs that are on their way to one fixed point differ by less than this.
	same := 0.1 + 1e-4*float64(s.nodes())
	gain := math.Inf(1)
	if s.best != nil {
		gain = t.LogLikelihood - s.best.LogLikelihood
	}
	t.Restart = s.starts
	s.starts++
	s.idle++
	if gain > same {
		s.agreeing = 0
	}
	if gain > same+1e-4*s.edges() {
		s.idle = 0
	}
	if gain >= -same {
		s.agreeing++
	}
	if gain > 0 {
		s.best = t
	}
}

// try makes a guess and runs EM from it, roughly.
func (a attempt) try(ctx context.Context, begin start) (*trial, error) {
	g, err := begin(ctx, a)
	if err != nil {
		return nil, err
	}
	if a.options.Known != nil && g.marginals != nil {
		g = g.renamed(a.namesByKnown(g))
	}
	return a.learn(ctx, g, max(roughTolerance, a.options.Tolerance), min(roughSweeps, a.options.MaxSweeps))
}

func (a attempt) learn(ctx context.Context, g guess, tolerance float64, sweeps int) (*trial, error) {
	r, err := a.run(ctx, g, bp.Options{Tolerance: tolerance, MaxSweeps: sweeps, Known: a.options.Known})
	if err != nil {
		return nil, err
	}
	return &trial{r, a.kind}, nil
}

// namesByKnown names a guess's groups so that they agree best with the pinned nodes.
func (a attempt) namesByKnown(g guess) []int32 {
	agreement := square(a.q)
	for node, known := range a.options.Known {
		for group := 0; known >= 0 && group < a.q; group++ {
			agreement[group][known] += float64(g.marginals[node*a.q+group])
		}
	}
	names := make([]int32, a.q)
	for group, name := range match.Best(agreement) {
		names[group] = int32(name)
	}
	return names
}

// spectra keeps the eigenvectors that starts share.
type spectra struct {
	mutex sync.Mutex
	found map[[2]int]*spectrum
}

// spectrum returns more than k eigenvectors. It rounds k up, so that nearby q share the work.
func (f *fitter) spectrum(ctx context.Context, s side, k int) (_ *spectrum, err error) {
	size := lanes
	for size <= k {
		size += max(lanes, size/2/lanes*lanes)
	}
	f.spectra.mutex.Lock()
	defer f.spectra.mutex.Unlock()
	key := [2]int{int(s), size}
	if f.spectra.found[key] == nil {
		random := rand.New(rand.NewPCG(f.options.Seed, uint64(size)))
		f.spectra.found[key], err = f.hessian().spectrum(ctx, s, size, f.options.Threads, random)
	}
	return f.spectra.found[key], err
}

// outliers counts the Bethe Hessian's negative eigenvalues, up to more than k.
func (f *fitter) outliers(k int) int {
	found, err := f.spectrum(context.Background(), 0, k)
	if err != nil {
		return 0
	}
	return found.outliers
}

// inParallel runs the tasks 0 to count−1, at most atOnce at a time.
func inParallel(ctx context.Context, count, atOnce int, task func(int) error) error {
	var tasks errgroup.Group
	tasks.SetLimit(atOnce)
	for i := range count {
		tasks.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return task(i)
		})
	}
	return tasks.Wait()
}
