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
	s := &search{fitter: f, kind: k, adopted: map[*trial]bool{}}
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
	first := f.search(kind{q, f.options.DegreeCorrection == On && f.edges() > 0})
	both := f.options.DegreeCorrection == Auto && f.degrees.spread > leastSpread
	if both {
		first.corrected = f.degrees.spread > 0.1*float64(f.nodes())
	}
	if err := first.round(ctx); err != nil {
		return nil, err
	}
	rivals := []*search{first}
	if both {
		second, err := f.rival(ctx, first)
		if err != nil {
			return nil, err
		}
		// More starts, or more groups, seldom make up for a lead this long.
		lead, decisive := first.score()-second.score(), 30+min(f.degrees.spread, 0.1*float64(f.nodes()))
		if lead < -decisive {
			rivals = []*search{second}
		} else if lead < decisive {
			rivals = append(rivals, second)
		}
	}
	for _, s := range rivals {
		if err := f.climb(ctx, s); err != nil {
			return nil, err
		}
	}
	return f.leader(func(*search) bool { return true }), nil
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
// seeded the two above and below it and still beats them.
func (f *fitter) climb(ctx context.Context, at *search) error {
	first := at.kind
	visits := []int{f.minQ}
	if f.options.MaxQ > 0 {
		visits = visits[:0]
		for q := first.q - 1; q >= f.minQ; q-- {
			visits = append(visits, q)
		}
		for q := first.q + 1; q <= f.maxQ; q++ {
			visits = append(visits, q)
		}
	}
	for {
		for _, q := range visits {
			if err := f.visit(ctx, kind{q, first.corrected}, at); err != nil {
				return err
			}
		}
		best := f.leader(func(s *search) bool { return s.corrected == first.corrected })
		switch {
		case best != at:
			// The score rises this way, so look twice as far.
			at, visits = best, []int{min(max(best.q+2*(best.q-at.q), f.minQ), f.maxQ)}
		case !f.hasSeeded(at):
			visits = []int{at.q + 1, at.q - 1, at.q + 2, at.q - 2}
		case !at.isDone():
			if err := at.finish(ctx); err != nil {
				return err
			}
		default:
			return nil
		}
	}
}

func (f *fitter) hasSeeded(s *search) bool {
	for q := max(s.q-2, f.minQ); q <= min(s.q+2, f.maxQ); q++ {
		if !slices.ContainsFunc(f.searches, func(other *search) bool {
			return other.kind == kind{q, s.corrected} && (other == s || other.adopted[s.best])
		}) {
			return false
		}
	}
	return true
}

// visit gives a kind a round of starts from another search's best fit, unless it has had them.
func (f *fitter) visit(ctx context.Context, k kind, from *search) error {
	if k.q < f.minQ || k.q > f.maxQ || k == from.kind {
		return nil
	}
	s := f.search(k)
	if s.adopted[from.best] {
		return nil
	}
	s.adopted[from.best] = true
	var starts []start
	switch {
	case k.q < from.q:
		starts = []start{adopt(from.best), regroup(from.best.Result, +1, 1)}
	default:
		starts = []start{regroup(from.best.Result, +1, 0), regroup(from.best.Result, -1, 0)}
		if k.q <= 2*from.q && !k.corrected && f.degrees.spread > leastSpread {
			starts = append(starts, splitByDegree(from.best))
		}
	}
	if s.best == nil && k.q > 1 && k.q <= 8 {
		starts = append(starts, s.plan(), s.plan())
	}
	return s.round(ctx, starts...)
}
