package fit

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A degreeFit compares three accounts of the degrees: each is Poisson about one mean, about a mean
// of its own, or about a mean drawn from a prior that is fitted to them all.
type degreeFit struct {
	// spread is the log-likelihood that the prior gains over one mean.
	spread float64
	// thetaCost is what it loses against own means: the price of fitting each θ_i, under that prior.
	thetaCost float64
}

// A histogram holds the degrees that occur, in increasing order, and the number of nodes with each.
type histogram struct {
	degrees, counts []float64
	nodes, mean     float64
}

func (a *adjacency) fitDegrees() degreeFit {
	counts := map[uint32]float64{}
	for node := range a.nodes() {
		counts[a.offsets[node+1]-a.offsets[node]]++
	}
	h := histogram{nodes: float64(a.nodes()), mean: 2 * a.edges() / float64(a.nodes())}
	var ownMeans float64
	for _, degree := range slices.Sorted(maps.Keys(counts)) {
		h.degrees, h.counts = append(h.degrees, float64(degree)), append(h.counts, counts[degree])
		ownMeans += counts[degree] * xLogRatio(float64(degree), h.mean)
	}
	spread := h.gammaGain()
	// Whatever the prior misses, the plain model would win by spending groups on degrees. A free prior
	// misses nothing, and pays for six more parameters.
	if spread > leastSpread {
		spread = max(spread, h.freeGain()-3*math.Log(h.nodes))
	}
	return degreeFit{spread, ownMeans - spread}
}

// gammaGain is the gain of the best gamma prior, under which degrees are negative binomial.
func (h histogram) gammaGain() (best float64) {
	logGamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	for shape := 0.01; shape < 1e4*h.mean; shape *= 1.05 {
		gain := h.nodes * (h.mean - logGamma(shape) - h.mean*math.Log(shape+h.mean) - shape*math.Log1p(h.mean/shape))
		for i, degree := range h.degrees {
			gain += h.counts[i] * logGamma(degree+shape)
		}
		best = max(best, gain)
	}
	return best
}

// freeGain is the gain of the best prior of any shape, found by EM on a grid of means.
func (h histogram) freeGain() (gain float64) {
	const (
		step       = 0.25 // in √mean, where it is half a Poisson's standard deviation
		iterations = 300
	)
	// Each degree draws on the stretch of the grid about it.
	const reach = 16
	firsts, chances := make([]int, len(h.degrees)), make([][]float64, len(h.degrees))
	prior := make([]float64, int(math.Sqrt(slices.Max(h.degrees))/step)+2*reach)
	for i, degree := range h.degrees {
		firsts[i], chances[i] = max(0, int(math.Sqrt(degree)/step)-reach), make([]float64, 2*reach)
		for j := range chances[i] {
			root := step * (float64(firsts[i]+j) + 0.1)
			chances[i][j] = distuv.Poisson{Lambda: root * root}.Prob(degree)
		}
	}
	floats.AddConst(1/float64(len(prior)), prior)
	factors := make([]float64, len(prior))
	for range iterations {
		clear(factors)
		for i, row := range chances {
			chance := floats.Dot(row, prior[firsts[i]:][:len(row)])
			floats.AddScaled(factors[firsts[i]:][:len(row)], h.counts[i]/h.nodes/chance, row)
		}
		floats.Mul(prior, factors)
		floats.AddConst(1e-30, prior) // keeps it from subnormal numbers, which are slow
	}
	for i, row := range chances {
		chance := floats.Dot(row, prior[firsts[i]:][:len(row)])
		gain += h.counts[i] * (math.Log(chance) - distuv.Poisson{Lambda: h.mean}.LogProb(h.degrees[i]))
	}
	return gain
}
