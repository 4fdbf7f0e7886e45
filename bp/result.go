package bp

import (
	"math"

	"github.com/cavity/cavity/sbm"
)

// Result is the outcome of one run.
type Result struct {
	// Model is the model given, or under Options.Learn the one learned. Its N is the graph's.
	Model sbm.Model
	// Marginals holds μ_a^i at [i*q+a].
	Marginals []float32
	// EdgeMarginals holds μ_ab^ij at [(e*q+a)*q+b], where ij is the e-th edge of Graph.All.
	// It is nil unless Options.EdgeMarginals is set. Off the edges, μ_ab^ij = μ_a^i μ_b^j.
	EdgeMarginals []float32

	// FreeEnergy is the Bethe free energy per node, where lower is better:
	//
	//	f = −(1/n) Σ_i ln Z_i + (1/n) Σ_(ij) ln Z_ij − ½ Σ_ab c_ab m_a m_b
	//
	// LogLikelihood is −nf − (edges) ln n, plus Σ_i d_i ln θ_i under degree correction.
	// Both are NaN after a run of fixed Steps.
	FreeEnergy, LogLikelihood float64

	// Converged reports whether the last residual was within the tolerance.
	Converged bool
	// Sweeps counts the passes over the graph, and Residuals holds the largest change of a
	// marginal in each.
	Sweeps    int
	Residuals []float32
	// Damping is the most weight that the old messages were given: 0 unless the run oscillated.
	Damping float64
	// Relabeled reports whether the run left a state with permuted or misfit groups for a better one.
	Relabeled bool
	// Restart is Options.Restart.
	Restart int
}

// Marginal returns the probability of each group for one node.
func (r *Result) Marginal(node int) []float32 {
	q := len(r.Model.Sizes)
	return r.Marginals[node*q : (node+1)*q]
}

// Groups returns each node's most probable group, the first of them in a tie.
func (r *Result) Groups() []int32 {
	groups := make([]int32, r.Model.N)
	for node := range groups {
		groups[node] = int32(mostProbable(r.Marginal(node)))
	}
	return groups
}

// mostProbable compares the probabilities' bits, which order as they do and need no branch.
func mostProbable(marginal []float32) int {
	var best uint64
	for a, p := range marginal {
		best = max(best, uint64(math.Float32bits(p))<<32|uint64(^uint32(a)))
	}
	return int(^uint32(best))
}

// Beats reports whether r is the better of two runs on one graph: the converged one, then the one
// of lower free energy, then the earlier restart.
func (r *Result) Beats(other *Result) bool {
	switch {
	case r.Converged != other.Converged:
		return r.Converged
	case r.FreeEnergy < other.FreeEnergy:
		return true
	case r.FreeEnergy > other.FreeEnergy:
		return false
	}
	return r.Restart < other.Restart
}
