package fit

import (
	"context"
	"math"
	"slices"
)

// From this many nodes on, a graph with clear groups has few optima, and EM finds them from noise.
const largeGraph = 5000

// Past this many groups, random parameters seldom find them all.
const fewGroups = 8

// A search that is not plainly right tries this much of the plan's cycle: one start of each sort.
const leastCycled = 5

// plan returns the search's next start. The early ones are those most likely to be right.
func (s *search) plan() start {
	few, many := 1+s.q/8, min(s.q+2, 6+s.q/4)
	opening := []start{spectral(0, 0), spectral(0, many), spectral(0, few), spectral(+1, 0)}
	if s.q <= fewGroups {
		random := []start{randomModel(+1), randomModel(-1), randomModel(s.bestSide())}
		if opening = append(opening, spectral(-1, 0)); !s.corrected {
			opening = append(opening, byDegree)
		}
		// Belief propagation from noise is a spectral method too, and it runs on the vector kernel.
		if s.nodes() >= largeGraph {
			opening = append(random, opening...)
		} else {
			opening = slices.Insert(opening, 2, random...)
		}
	}
	opening = append(opening, moveClusters(nil), moveClusters(nil))
	if s.planned++; s.planned <= len(opening) {
		return opening[s.planned-1]
	}
	best := s.best.Result
	cycle := []start{
		moveClusters(best), regroup(best, +1, few), regroup(best, +1, many), spectral(0, 2*many+4), regroup(best, -1, few),
		moveClusters(nil), moveClusters(best), regroup(best, +1, 0), randomModel(s.bestSide()), regroup(best, +1, few), spectral(+1, many),
		regroup(best, +1, many), randomModel(-s.bestSide()), regroup(best, +1, few), spectral(0, few),
	}
	s.cycled++
	return cycle[(s.cycled-1)%len(cycle)]
}

// bestSide says whether the best fit so far has more edges inside its groups than chance, or fewer.
func (s *search) bestSide() side {
	if s.best == nil {
		return +1
	}
	var excess float64
	for group, degree := range s.best.Model.GroupDegrees() {
		size := s.best.Model.Sizes[group]
		excess += size * size * (s.best.Model.Affinity[group][group] - degree)
	}
	return side(math.Copysign(1, excess))
}

// noise is a gain in log-likelihood so small that a rough run has as good as arrived.
func (f *fitter) noise() float64 { return 0.1 + 1e-4*float64(f.nodes()) }

// progress is the least gain in log-likelihood that is worth further search.
func (f *fitter) progress() float64 { return f.noise() + 5e-4*f.edges() }

// isDone reports whether more starts are unlikely to do better.
func (s *search) isDone() bool {
	switch {
	case s.q == 1 || s.edges() == 0:
		return s.best != nil
	case s.options.Starts > 0:
		return s.starts >= s.options.Starts
	}
	// Small graphs get more starts, since theirs cost little and have more local optima.
	work := (s.edges() + float64(s.nodes())) * float64(s.q) * (1 + float64(s.q)/16)
	patience := int(max(8, min(32, 1e6/work)))
	return s.confirmed || s.idle >= patience && s.cycled >= leastCycled || s.starts >= 4*patience
}

// finish makes starts until the search is done.
func (s *search) finish(ctx context.Context) error {
	for {
		if err := s.confirm(ctx); err != nil || s.isDone() {
			return err
		}
		if err := s.round(ctx); err != nil {
			return err
		}
	}
}

// confirm ends the search of a large graph early, if starts agree on groups that are all real. A fit
// that has missed a group has spent one on noise, and scores better with its two most alike joined.
func (s *search) confirm(ctx context.Context) error {
	agreed := s.agreeing >= 2 && s.planned >= 2
	if s.corrected {
		agreed = s.agreeing >= 4 && s.cycled >= leastCycled // real networks have more optima
	}
	if !agreed || s.nodes() < largeGraph || s.isDone() || math.Abs(s.best.LogLikelihood-s.checked) < s.noise() {
		return nil
	}
	fewer := s.attempt(0, s.options.Threads)
	fewer.q, fewer.known = s.q-1, nil
	t, err := fewer.try(ctx, joinMostAlike(s.best), nil)
	if err != nil {
		return err
	}
	s.checked = s.best.LogLikelihood
	s.confirmed = s.best.LogLikelihood-s.penalty(s.kind) > t.LogLikelihood-s.penalty(t.kind)+s.noise()
	return nil
}
