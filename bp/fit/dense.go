package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/sbm"
)

// Belief propagation takes edges to be rare. Where a share p of the pairs are edges, it gives the
// evidence only 1 − p of its weight, and misses groups that are plain to see. From this share on,
// the plain model is fitted with Bernoulli edges instead, by mean-field EM, which suits a graph in
// which each node has many neighbors. Below it the two do about equally well.
const leastDensity = 0.15

// density returns the share of the pairs of nodes that are edges.
func (a *adjacency) density() float64 {
	return float64(len(a.neighbors)) / max(1, float64(a.nodes())*float64(a.nodes()-1))
}

// A meanField gives each node a marginal of its own, independent of the others'.
type meanField struct {
	*adjacency
	model     sbm.Model
	marginals [][]float64
	around    [][]float64 // by node: the sum of its neighbors' marginals
	totals    []float64   // the sum of all the marginals
}

// runDense is run for a dense graph. Its log-likelihood is a lower bound, which no sweep lowers.
func (a attempt) runDense(ctx context.Context, g guess, options bp.Options) (*bp.Result, error) {
	n, q := a.nodes(), g.model.Q()
	m := meanField{a.adjacency, g.model, rectangle(n, q), rectangle(n, q), make([]float64, q)}
	marginal := make([]float64, q)
	isKnown := func(node int) bool { return options.Known != nil && options.Known[node] >= 0 }
	for node := range n {
		switch clear(marginal); {
		case isKnown(node):
			marginal[options.Known[node]] = 1
		case g.marginals == nil:
			marginal[a.random.IntN(q)] = 1
		default:
			for group := range marginal {
				marginal[group] = float64(g.marginals[node*q+group])
			}
		}
		m.set(node, marginal)
	}

	r := &bp.Result{}
	for ; !r.Converged && r.Sweeps < options.MaxSweeps; r.Sweeps++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		residual := m.sweep(isKnown)
		r.LogLikelihood = m.learn()
		// The first sweep used the guess's parameters, and so says nothing about the learned ones.
		r.Converged, r.Residuals = r.Sweeps > 0 && residual <= options.Tolerance, append(r.Residuals, float32(residual))
	}
	r.Model, r.FreeEnergy = m.model, -(r.LogLikelihood+a.edges()*math.Log(float64(n)))/float64(n)
	for _, p := range slices.Concat(m.marginals...) {
		r.Marginals = append(r.Marginals, float32(p))
	}
	return r, nil
}

// set gives a node a new marginal, which it uses up, and returns the largest change.
func (m *meanField) set(node int, marginal []float64) float64 {
	change := floats.SubTo(marginal, marginal, m.marginals[node])
	largest := floats.Norm(change, math.Inf(1))
	const negligible = 1e-12 // a node that is sure of its group then costs nothing
	if largest > negligible {
		floats.Add(m.marginals[node], change)
		floats.Add(m.totals, change)
		for _, neighbor := range m.of(node) {
			floats.Add(m.around[neighbor], change)
		}
	}
	return largest
}

// logChances returns ln p and ln(1 − p) for an affinity, both finite.
func (m *meanField) logChances(c float64) (edge, none float64) {
	n := float64(m.nodes())
	p := min(max(c/n, 1e-9), 1-1e-9)
	return math.Log(p), math.Log1p(-p)
}

// sweep sets ln μ_a^i = ln γ_a + Σ_{j≠i} Σ_b μ_b^j ln P(A_ij | a, b), up to a constant, for each free node.
func (m *meanField) sweep(isKnown func(node int) bool) (residual float64) {
	q := m.model.Q()
	edge, none := square(q), square(q)
	for a, row := range m.model.Affinity {
		for b, c := range row {
			edge[a][b], none[a][b] = m.logChances(c)
		}
	}
	others, marginal := make([]float64, q), make([]float64, q)
	for node, around := range m.around {
		if isKnown(node) {
			continue
		}
		floats.Sub(floats.SubTo(others, m.totals, around), m.marginals[node])
		for a, size := range m.model.Sizes {
			marginal[a] = math.Log(size) + floats.Dot(edge[a], around) + floats.Dot(none[a], others)
		}
		logNorm := floats.LogSumExp(marginal)
		for a, weight := range marginal {
			marginal[a] = math.Exp(weight - logNorm)
		}
		residual = max(residual, m.set(node, marginal))
	}
	return residual
}

// learn is the M step. It returns the bound on the log-likelihood that it reaches.
func (m *meanField) learn() (likelihood float64) {
	n, q := float64(m.nodes()), m.model.Q()
	ends, own := square(q), square(q)
	for node, marginal := range m.marginals {
		for a, p := range marginal {
			floats.AddScaled(ends[a], p, m.around[node])
			floats.AddScaled(own[a], p, marginal)
			likelihood -= xLogRatio(p, 1)
		}
	}
	m.model = sbm.Model{N: m.nodes(), Sizes: make([]float64, q), Affinity: square(q)}
	for a, total := range m.totals {
		m.model.Sizes[a] = max(total/n, 1e-10) // an emptied group can fill again
		likelihood += xLogRatio(total, n)
		for b := range a + 1 {
			// A group of one node has no pairs inside it.
			pairs, c := total*m.totals[b]-own[a][b], n*m.density()
			if pairs > 1e-6 {
				c = n * min(max(ends[a][b]/pairs, 0), 1)
			}
			m.model.Affinity[a][b], m.model.Affinity[b][a] = c, c
			edge, none := m.logChances(c)
			term := ends[a][b]*edge + (pairs-ends[a][b])*none
			if a == b {
				term /= 2
			}
			likelihood += term
		}
	}
	return likelihood
}
