package fit

import (
	"context"
	"math"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/bp/internal/match"
)

// A start gets this far before it is judged. Only the winner goes on to the full tolerance.
const roughTolerance = 1e-2

// A kind is one of the models that are compared.
type kind struct {
	q         int
	corrected bool
}

// A trial is where one start led.
type trial struct {
	*bp.Result
	kind
	// growth is the sweeps in which random messages found this structure, or 0.
	growth int
}

// A search looks for the best fit of one kind. It makes its starts in rounds whose size depends on
// the graph alone, so that its result does not depend on the threads.
type search struct {
	*fitter
	kind
	best *trial
	// starts counts all the starts, planned those from the plan, and cycled those past its opening.
	starts, planned, cycled int
	// agreeing counts the starts that reached the best likelihood, and idle those since it last rose.
	agreeing, idle int
	// seeded holds, for other q, the log-likelihood of the fit of this one that they started from.
	seeded map[int]float64
	// checked is the log-likelihood of the last fit whose groups were checked, and confirmed is set
	// if they were all real.
	checked   float64
	confirmed bool
}

// round makes the given starts side by side, or if there are none the plan's next.
func (s *search) round(ctx context.Context, starts ...start) error {
	switch {
	case s.q == 1 || s.edges() == 0:
		starts = []start{byDegree}
	case len(starts) > 0:
	case s.starts+1 == s.options.Starts, s.planned < 3 && s.q <= fewGroups && s.nodes() >= largeGraph: // each may save the next work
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
		trials[i], err = s.attempt(s.starts+i, s.options.Threads/atOnce).try(ctx, starts[i], s.best)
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
	return attempt{s.fitter, s.kind, s.options.Known, rand.New(rand.NewPCG(s.options.Seed, stream*0x9e3779b97f4a7c15)), threads}
}

func (s *search) record(t *trial) {
	gain, same := math.Inf(1), s.noise()+1e-4*s.edges()
	if s.best != nil {
		gain = t.LogLikelihood - s.best.LogLikelihood
	}
	t.Restart = s.starts
	s.starts++
	s.idle++
	if gain > same {
		s.agreeing, s.confirmed = 0, false
	}
	if gain > s.progress() {
		s.idle = 0
	}
	if gain >= -same {
		s.agreeing++
	}
	if gain > 0 {
		s.best = t
	}
}

// try makes a guess and runs EM from it in short laps, for as long as it may yet beat the leader.
func (a attempt) try(ctx context.Context, begin start, leader *trial) (*trial, error) {
	const lapSweeps, maxLaps = 8, 6
	g, err := begin(ctx, a)
	if err != nil {
		return nil, err
	}
	sweeps, before := lapSweeps, math.Inf(-1)
	fromNoise := g.marginals == nil
	if fromNoise {
		// Random messages gain nothing until they have grown out of the noise. Structure that is
		// stronger than the leader's would grow sooner than that did.
		sweeps, before = 4*lapSweeps, a.oneGroup(a.corrected)
		if leader != nil && leader.growth > 0 {
			sweeps = leader.growth + 2
		}
	} else if a.known != nil {
		g = g.renamed(a.namesByKnown(g))
	}
	for lap := 1; ; lap++ {
		t, err := a.learn(ctx, g, max(roughTolerance, a.options.Tolerance), min(sweeps, a.options.MaxSweeps))
		if err != nil {
			return nil, err
		}
		gain := t.LogLikelihood - before
		if fromNoise && lap == 1 && t.Converged && gain > a.progress() && a.nodes() >= largeGraph {
			t.growth = t.Sweeps
		}
		if t.Converged || lap == maxLaps || gain < a.noise() || leader != nil && t.LogLikelihood+3*gain < leader.LogLikelihood {
			return t, nil
		}
		g, before, sweeps = guess{t.Model, t.Marginals}, t.LogLikelihood, lapSweeps
	}
}

func (a attempt) learn(ctx context.Context, g guess, tolerance float64, sweeps int) (*trial, error) {
	r, err := a.run(ctx, g, bp.Options{Tolerance: tolerance, MaxSweeps: sweeps, Known: a.known})
	if err != nil {
		return nil, err
	}
	return &trial{Result: r, kind: a.kind}, nil
}

// namesByKnown names a guess's groups so that they agree best with the pinned nodes.
func (a attempt) namesByKnown(g guess) []int32 {
	agreement := square(a.q)
	for node, known := range a.known {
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
