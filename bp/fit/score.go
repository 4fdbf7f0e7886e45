package fit

import (
	"maps"
	"math"
	"slices"
)

const (
	// A small network seldom tells the two models apart, and the plain one then splits it by
	// degree. So degree correction starts this far ahead, if the degrees call for it at all. Past
	// smallNetwork nodes the bonus fades as 1/n.
	correctionBonus = 30
	smallNetwork    = 500
	// The degrees call for it if their spread is above this, which 1 in 1,000 Poisson samples reach.
	leastSpread = 5
	// The Bethe Hessian's count of groups starts this far ahead, which settles near ties.
	countBonus = 3
)

func (s *search) score() float64 { return s.best.LogLikelihood - s.penalty(s.kind) }

// penalty is what a model's parameters cost. As in the Bayesian information criterion, each costs
// half the logarithm of the observations behind it: the nodes for a size, and an equal share of the
// edges for an affinity.
func (f *fitter) penalty(k kind) float64 {
	n, affinities := float64(f.nodes()), float64(k.q*(k.q+1)/2)
	penalty := float64(k.q-1)*math.Log(n)/2 + affinities*math.Log1p(f.edges()/affinities)/2
	if k.corrected {
		penalty += f.degrees.thetaCost + math.Log(n)/2 - correctionBonus*min(1, smallNetwork/n)
	}
	if k.q == f.counted {
		penalty -= countBonus
	}
	return penalty
}

// A degreeFit compares three accounts of the degrees: each is Poisson about one mean, about a mean
// of its own, or about a mean drawn from a gamma distribution, which makes it negative binomial.
type degreeFit struct {
	// spread is the log-likelihood that the gamma distribution gains over one mean.
	spread float64
	// thetaCost is what it loses against own means: the price of fitting each θ_i, under that prior.
	thetaCost float64
}

func (a *adjacency) fitDegrees() degreeFit {
	counts := map[float64]float64{}
	for node := range a.nodes() {
		counts[a.degree(node)]++
	}
	degrees, mean := slices.Sorted(maps.Keys(counts)), 2*a.edges()/float64(a.nodes())
	logGamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	var fit degreeFit
	for shape := 0.01; shape < 1e4*mean; shape *= 1.05 {
		var gain float64
		for _, d := range degrees {
			gain += counts[d] * (logGamma(d+shape) - logGamma(shape) - d*math.Log(shape+mean) - shape*math.Log1p(mean/shape) + mean)
		}
		fit.spread = max(fit.spread, gain)
	}
	for _, d := range degrees {
		fit.thetaCost += counts[d] * xLogRatio(d, mean)
	}
	fit.thetaCost -= fit.spread
	return fit
}
