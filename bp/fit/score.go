package fit

import (
	"maps"
	"math"
	"slices"
)

const (
	// A small network seldom tells the two models apart, and the plain one then splits it by
	// degree. So degree correction starts this far ahead, if the degrees call for it at all.
	correctionBonus = 30
	// The degrees call for it if their spread is above this, which 1 in 1,000 Poisson samples reach.
	leastSpread = 5
	// The Bethe Hessian's count of groups starts this far ahead, which settles near ties.
	countBonus = 3
)

// score is the log-likelihood less what the parameters cost. As in the Bayesian information
// criterion, each costs half the logarithm of the observations behind it: the nodes for a size, and
// an equal share of the edges for an affinity.
func (s *search) score() float64 {
	affinities := float64(s.q * (s.q + 1) / 2)
	score := s.best.LogLikelihood - float64(s.q-1)*math.Log(float64(s.nodes()))/2 - affinities*math.Log1p(s.edges()/affinities)/2
	if s.corrected {
		score += correctionBonus - s.degrees.thetaCost
	}
	if s.q == s.counted {
		score += countBonus
	}
	return score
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
