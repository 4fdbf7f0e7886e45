package fit

import (
	"context"
	"slices"
)

// search returns the search for a kind, which is new if it has no best trial.
func (f *fitter) search(k kind) *search {
	if i := slices.IndexFunc(f.searches, func(s *search) bool { return s.kind == k }); i >= 0 {
		return f.searches[i]
	}
	s := &search{fitter: f, kind: k, seeded: map[int]float64{}}
	f.searches = append(f.searches, s)
	return s
}

// leader returns the search with the highest score among those that pass a test, or nil.
func (f *fitter) leader(test func(*search) bool) (best *search) {
	for _, s := range f.searches {
		if test(s) && (best == nil || s.score() > best.score()) {
			best = s
		}
	}
	return best
}

// choose returns the search that wins among all the models that the options allow.
func (f *fitter) choose(ctx context.Context) (*search, error) {
	q, err := f.firstQ(ctx)
	if err != nil {
		return nil, err
	}
	// The model that the degrees favor goes first, and the other starts from its fit.
	both := f.comparesModels()
	corrected := both && f.degrees.spread > 0.1*float64(f.nodes()) || f.options.DegreeCorrection == On && f.edges() > 0
	first := f.search(kind{q, corrected})
	if err := first.round(ctx); err != nil {
		return nil, err
	}
	if first, err = f.climb(ctx, first); err != nil || !both || f.minQ == f.maxQ && !corrected && f.explainsDegrees(first.best) {
		return first, err
	}
	second, err := f.rival(ctx, first)
	if err != nil {
		return nil, err
	}
	// A full search could gain the rival little more than this: for the plain model, groups that
	// follow the degrees, and under correction, doing without such groups.
	reach := min(f.degrees.spread, 0.1*float64(f.nodes()))
	if second.corrected {
		reach = f.penalty(second.kind) - f.penalty(kind{f.minQ, true})
	}
	if second.score()+reach+30 > first.score() {
		if _, err := f.climb(ctx, second); err != nil {
			return nil, err
		}
	}
	return f.leader(func(*search) bool { return true }), nil
}

// comparesModels reports whether the plain and the corrected model are both worth fitting.
func (f *fitter) comparesModels() bool {
	return f.options.DegreeCorrection == Auto && f.degrees.spread > leastSpread
}

// rival takes a first look at the other setting of degree correction, and returns its best search.
func (f *fitter) rival(ctx context.Context, first *search) (*search, error) {
	second := f.search(kind{first.q, !first.corrected})
	if second.corrected {
		return second, second.round(ctx, adopt(first.best))
	}
	if err := second.round(ctx, adopt(first.best), byDegree); err != nil {
		return nil, err
	}
	// The plain model needs groups of its own for what degree correction gets from the degrees.
	if q := min(2*first.q, f.maxQ); first.q < q && q <= 16 {
		if err := f.search(kind{q, false}).round(ctx, splitByDegree(first.best), byDegree); err != nil {
			return nil, err
		}
	}
	return f.leader(func(s *search) bool { return !s.corrected }), nil
}

// firstQ returns the number of the Bethe Hessian's negative eigenvalues, within the allowed range.
func (f *fitter) firstQ(ctx context.Context) (int, error) {
	q := f.minQ
	for k := max(q, 3); f.minQ < f.maxQ && f.edges() > 0; k *= 3 {
		found, err := f.spectrum(ctx, 0, min(k, f.maxQ))
		if err != nil {
			return 0, err
		}
		q = min(max(found.outliers, f.minQ), f.maxQ)
		if found.outliers < len(found.values) {
			f.counted = max(found.outliers, 1)
		}
		if f.counted > 0 || k >= f.maxQ {
			break
		}
	}
	return q, nil
}

// climb moves from one q to the best. It ends at a q that has had all its starts, and that has
// seeded its neighbors and still beats them.
func (f *fitter) climb(ctx context.Context, at *search) (*search, error) {
	// One group is always a candidate, and so is all of a range that was asked for.
	visits := []int{f.minQ}
	for step := 1; f.options.MaxQ > 0 && step < f.maxQ; step++ {
		visits = append(visits, at.q-step, at.q+step)
	}
	for {
		for _, q := range visits {
			if err := at.seed(ctx, q); err != nil {
				return nil, err
			}
		}
		best := f.leader(func(s *search) bool { return s.corrected == at.corrected })
		// On a real network each q keeps gaining a little from the next, which would never end.
		worthMoving := best != at && (!at.corrected || best.q < at.q || best.score() > at.score()+f.progress())
		switch visits = at.unseeded(); {
		case worthMoving:
			// The score rises this way, so look twice as far.
			at, visits = best, []int{min(max(best.q+2*(best.q-at.q), f.minQ), f.maxQ, 2*best.q-1)}
		case len(visits) > 0:
		case !at.isDone():
			if err := at.finish(ctx); err != nil {
				return nil, err
			}
		default:
			return best, best.finish(ctx)
		}
	}
}

// unseeded returns the nearby q that have yet to start from this search's best fit.
func (s *search) unseeded() []int {
	near := []int{s.q + 1, s.q - 1, s.q + 2, s.q - 2}
	if s.q == s.counted && s.q > 1 && s.nodes() >= largeGraph {
		near = near[:2]
	}
	return slices.DeleteFunc(near, s.hasSeeded)
}

func (s *search) hasSeeded(q int) bool {
	likelihood, ok := s.seeded[q]
	return q < s.minQ || q > s.maxQ || q == s.q || ok && s.best.LogLikelihood <= likelihood+s.progress()
}

// seed gives another q a round of starts from this search's best fit, unless it has had them.
func (s *search) seed(ctx context.Context, q int) error {
	if s.hasSeeded(q) {
		return nil
	}
	s.seeded[q] = s.best.LogLikelihood
	other, small := s.search(kind{q, s.corrected}), s.nodes() < largeGraph
	starts := []start{adopt(s.best), regroup(s.best.Result, +1, 1)}
	if q > s.q {
		starts = []start{regroup(s.best.Result, +1, 0), regroup(s.best.Result, s.bestSide(), min(s.q, 12))}
		if !s.corrected && s.degrees.spread > leastSpread && q <= min(2*s.q, 2*fewGroups) {
			starts = append(starts, splitByDegree(s.best))
		}
	}
	if other.best == nil && q <= fewGroups && (q > s.q || small) {
		starts = append(starts, other.plan(), other.plan())
	}
	return other.round(ctx, starts...)
}
