package bp

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/sbm"
)

// A fixed point can have found the groups but mixed up their names. Of the q! labelings only one
// fits a model with unequal groups, so restarts find it slowly. Group sizes and edge counts tell it.

// symmetric reports whether every labeling fits the model equally well.
func symmetric(m sbm.Model) bool {
	for a, row := range m.Affinity {
		for b, c := range row[:a] {
			if c != m.Affinity[1][0] || m.Sizes[a] != m.Sizes[b] || row[a] != m.Affinity[b][b] {
				return false
			}
		}
	}
	return true
}

// labelingFit is the log-likelihood of a fixed point's groups under a labeling π:
//
//	Σ_a n_a ln γ_π(a) + ½ Σ_ab (edges_ab ln c_π(a)π(b) − n m_a m_b c_π(a)π(b))
type labelingFit struct {
	*tally
	model       sbm.Model
	logSizes    []float64
	logAffinity [][]float64
}

// betterLabeling returns new names for the groups, after a measured sweep, or nil if theirs fit best.
func (s *state) betterLabeling() []int {
	if symmetric(s.model) {
		return nil
	}
	fit := labelingFit{&s.total, s.model, make([]float64, s.q), matrix(s.q, s.q)}
	degrees := make([]float64, s.q)
	for a := range s.q {
		fit.logSizes[a] = math.Log(max(s.model.Sizes[a], smallestStart))
		degrees[a] = floats.Sum(s.total.pairs[a*s.q:][:s.q]) / s.total.counts[a]
		for b := range s.q {
			fit.logAffinity[a][b] = math.Log(float64(s.workers[0].ScaledAffinity(a, b)))
		}
	}

	// Finding the best is a quadratic assignment problem, so climb from several likely labelings.
	same := ranking(make([]float64, s.q))
	starts := [][]int{same, matchRanks(s.total.counts, s.model.Sizes), matchRanks(degrees, s.model.GroupDegrees())}
	random := rand.New(rand.NewPCG(1, 1))
	for range min(4*(s.q-2), 256/s.q) {
		starts = append(starts, random.Perm(s.q))
	}
	var best []int
	bestScore := fit.score(same) + fit.noise()
	for _, labeling := range starts {
		fit.climb(labeling)
		if score := fit.score(labeling); score > bestScore {
			best, bestScore = labeling, score
		}
	}
	return best
}

// noise is a gain that rounding could not give.
func (f labelingFit) noise() float64 { return 1e-9 * (floats.Sum(f.counts) + floats.Sum(f.pairs)) }

func (f labelingFit) score(labeling []int) float64 {
	var score float64
	for a, name := range labeling {
		score += f.counts[a] * f.logSizes[name]
		for b := range labeling {
			score += f.pairTerm(labeling, a, b) / 2
		}
	}
	return score
}

func (f labelingFit) pairTerm(labeling []int, a, b int) float64 {
	q, x, y := len(labeling), labeling[a], labeling[b]
	edges := (f.pairs[a*q+b] + f.pairs[b*q+a]) / 2
	return edges*f.logAffinity[x][y] - f.masses[a]*f.masses[b]*f.model.Affinity[x][y]/float64(f.model.N)
}

// share returns the terms of the score that depend on the name of a or of b.
func (f labelingFit) share(labeling []int, a, b int) float64 {
	share := f.counts[a]*f.logSizes[labeling[a]] + f.counts[b]*f.logSizes[labeling[b]]
	for c := range labeling {
		terms := f.pairTerm(labeling, a, c) + f.pairTerm(labeling, b, c)
		if c == a || c == b {
			terms /= 2
		}
		share += terms
	}
	return share
}

// climb swaps two names at a time for as long as that raises the score.
func (f labelingFit) climb(labeling []int) {
	for noise, improved := f.noise(), true; improved; {
		improved = false
		for a := range labeling {
			for b := range a {
				before := f.share(labeling, a, b)
				labeling[a], labeling[b] = labeling[b], labeling[a]
				if f.share(labeling, a, b) > before+noise {
					improved = true
				} else {
					labeling[a], labeling[b] = labeling[b], labeling[a]
				}
			}
		}
	}
}

// matchRanks names the group with the k-th smallest found value after the one with the k-th
// smallest expected value.
func matchRanks(found, expected []float64) []int {
	labeling, names := make([]int, len(found)), ranking(expected)
	for k, a := range ranking(found) {
		labeling[a] = names[k]
	}
	return labeling
}

func ranking(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}
