package fit

import "math"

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

// explainsDegrees reports whether the degrees are Poisson within the groups of a plain fit, by a χ²
// test at three standard deviations. If so, degree correction has nothing to gain. The test needs a
// large graph.
func (a *adjacency) explainsDegrees(t *trial) bool {
	var chiSquare, variance float64
	means := t.Model.GroupDegrees()
	for node := range a.nodes() {
		for group, p := range t.Marginal(node) {
			mean := max(means[group], 0.1)
			chiSquare += float64(p) * (a.degree(node) - mean) * (a.degree(node) - mean) / mean
			variance += float64(p) * (2 + 1/mean)
		}
	}
	return a.nodes() >= largeGraph && chiSquare < float64(a.nodes())+3*math.Sqrt(variance)
}

// oneGroup returns the log-likelihood of a model without structure.
func (f *fitter) oneGroup(corrected bool) float64 {
	n := float64(f.nodes())
	if pairs := n * (n - 1) / 2; f.dense {
		return xLogRatio(f.edges(), pairs) + xLogRatio(pairs-f.edges(), pairs)
	}
	likelihood := xLogRatio(f.edges(), n*n/2) - f.edges()
	if corrected {
		likelihood += f.degrees.spread + f.degrees.thetaCost
	}
	return likelihood
}
