package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cavity/cavity/sbm"
)

// DegreeOnly returns the overlaps of the best classifier that sees only a node's degree d:
//
//	μ_a ∝ γ_a e^{−c_a} c_a^d
//
// It equals one step from the prior. The model must pass ValidateGroups.
func DegreeOnly(model sbm.Model) (overlap, marginalOverlap float64) {
	degrees, joint := model.GroupDegrees(), make([]float64, model.Q())
	for d := range degreeBound(slices.Max(degrees)) {
		for a, size := range model.Sizes {
			joint[a] = size * poisson(degrees[a], d)
		}
		if total := floats.Sum(joint); total > 0 {
			overlap += slices.Max(joint)
			marginalOverlap += floats.Dot(joint, joint) / total
		}
	}
	return overlap, marginalOverlap
}

// KestenStigum returns λ₂²/λ₁, from the two largest eigenvalues, by size, of the matrix γ_a c_ab.
// If all groups have the same mean degree, the prior is a fixed point, and it is unstable once this
// passes 1: for equal groups at |c_in − c_out| = q√c. The model must pass ValidateGroups.
func KestenStigum(model sbm.Model) float64 {
	q := model.Q()
	if q == 1 || model.MeanDegree() == 0 {
		return 0
	}
	symmetric := mat.NewSymDense(q, nil)
	for a, row := range model.Affinity {
		for b, c := range row {
			symmetric.SetSym(a, b, c*math.Sqrt(model.Sizes[a]*model.Sizes[b]))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(symmetric, false) {
		return math.NaN()
	}
	values := eigen.Values(nil)
	second := max(values[q-2], -values[0])
	return second * second / values[q-1]
}

// Threshold returns where KestenStigum is 1 for equal groups: the mean degree (q−1)² under coloring,
// and otherwise |ε| = q√c. It ignores f.Delta.
func Threshold(f sbm.Family) float64 {
	if f.Coloring {
		return float64((f.Q - 1) * (f.Q - 1))
	}
	return float64(f.Q) * math.Sqrt(f.C)
}

// degreesAreEqual reports whether a node's degree says nothing about its group.
func degreesAreEqual(model sbm.Model) bool {
	c := model.MeanDegree()
	for a, degree := range model.GroupDegrees() {
		if model.Sizes[a] > 0 && math.Abs(degree-c) > 1e-9*c {
			return false
		}
	}
	return true
}

// atPrior is the fixed point μ = γ, where Z_i = e^{−c} c^d and Z_ij = c.
func atPrior(model sbm.Model, generations int) Prediction {
	p := Prediction{
		Overlap: slices.Max(model.Sizes), MarginalOverlap: floats.Dot(model.Sizes, model.Sizes),
		Converged: true, Generations: generations,
	}
	if c := model.MeanDegree(); c > 0 {
		p.FreeEnergy = c * (1 - math.Log(c)) / 2
	}
	return p
}

// degreeBound is above all but 1e-12 of the degrees that have this mean.
func degreeBound(mean float64) int { return int(mean + 8*math.Sqrt(mean) + 16) }

func poisson(mean float64, d int) float64 {
	if d == 0 {
		return math.Exp(-mean)
	}
	return distuv.Poisson{Lambda: mean}.Prob(float64(d))
}
