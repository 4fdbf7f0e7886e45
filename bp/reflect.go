package bp

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// A run can also go wrong in ways that no labeling mends: two groups share a name while a third
// has two, or the structure grew with the wrong sign, and the run never settles. Then it goes on
// churning, or the groups' sizes and edge counts are far from the model's, which they match at every
// fixed point that matters, the trivial one included (the Nishimori conditions).

// A run that lingers near the trivial fixed point has a lower residual than this, and one that is
// on its way to another fixed point passes it for fewer sweeps in a row.
const churningResidual, churningSweeps = 0.2, 25

func (s *state) churns() bool { return s.sweeps-s.lastCalm >= churningSweeps }

// misfits returns the groups to try again, after a measured sweep, or nil if the state fits the model.
func (s *state) misfits() []int {
	q, n := s.q, float64(s.model.N)
	deviance := func(found, expected float64) float64 { return found*math.Log(found/expected) - found + expected }

	// Each of the (q+3)q/2 counts adds about ½ by chance.
	var total float64
	errors, expected := make([]float64, q), make([]float64, q*q)
	for a, size := range s.model.Sizes {
		total += deviance(s.total.counts[a], n*max(size, smallestStart))
		errors[a] = math.Abs(s.total.counts[a]-n*size) / (n*size + 1)
		for b := range q {
			expected[a*q+b] = s.total.masses[a] * s.total.masses[b] * float64(s.workers[0].ScaledAffinity(a, b))
		}
	}
	scale := floats.Sum(s.total.pairs) / floats.Sum(expected)
	for i, edges := range s.total.pairs {
		if edges > 0 {
			total += deviance(edges, scale*expected[i]) / 2
		}
	}
	if chance := float64((q+3)*q) / 4; total < chance+5*math.Sqrt(chance)+10 && !s.churns() {
		return nil
	}

	var groups []int
	for a, worst := 0, floats.Max(errors); a < q; a++ {
		if errors[a] >= worst/5 {
			groups = append(groups, a)
		}
	}
	if len(groups) < 2 {
		return ranking(s.model.Sizes)
	}
	return groups
}

// startReflected starts at another state's marginals, with what each node gave to the listed
// groups shared among them at random, but the more that one had, beyond its prior, the less it gets.
func (s *state) startReflected(other *state, groups []int) {
	// A hard reflection would only trade one merged pair for another. Even a soft one keeps failing
	// if just a part of the structure has the wrong sign, so every other try is purely random.
	strength := 0.25 * float32(other.reflections%2)
	random := rand.New(rand.NewPCG(s.options.Seed, uint64(s.options.Restart)<<32|uint64(len(s.residuals))))
	copy(s.marginals, other.marginals)
	var prior float32
	for _, a := range groups {
		prior += float32(s.model.Sizes[a])
	}
	weights := make([]float32, s.q)
	for first := 0; first < len(s.marginals); first += s.q {
		block := s.marginals[first:][:s.q]
		for lane := range block[0] {
			var share, total float32
			for _, a := range groups {
				share += block[a][lane]
			}
			for _, a := range groups {
				size := float32(s.model.Sizes[a])/prior + smallestStart
				weights[a] = size * (1 + random.Float32()) / (1 + strength*block[a][lane]/share/size)
				total += weights[a]
			}
			for _, a := range groups {
				block[a][lane] = max(share*weights[a]/total, smallestStart)
			}
		}
	}
	s.weighMarginals()
	s.sendMarginals()
}
