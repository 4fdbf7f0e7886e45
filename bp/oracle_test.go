package bp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/sbm"
)

// oracle is belief propagation in float64, written as the equations are. Edge e of Graph.All has
// the messages 2e, from its lower end, and 2e+1, so the reverse of message k is k^1.
type oracle struct {
	sbm.Model
	incoming  [][]int // by node
	theta     []float64
	messages  [][]float64
	marginals [][]float64
	mass      []float64 // m_a
	terms     [][]float64
}

// newOracle starts every node's messages and marginal at start(node).
func newOracle(g *graph.Graph, model sbm.Model, degreeCorrected bool, start func(node int) []float64) *oracle {
	n, q := g.Nodes(), model.Q()
	o := &oracle{Model: model, incoming: make([][]int, n), theta: make([]float64, n), mass: make([]float64, q)}
	o.N, o.messages, o.marginals = n, matrix(2*g.Edges(), q), matrix(n, q)
	k := 0
	for u, v := range g.All() {
		o.incoming[v], o.incoming[u] = append(o.incoming[v], k), append(o.incoming[u], k+1)
		copy(o.messages[k], start(u))
		copy(o.messages[k+1], start(v))
		k += 2
	}
	for i, incoming := range o.incoming {
		if o.theta[i] = 1; degreeCorrected {
			o.theta[i] = float64(len(incoming)) * float64(n) / float64(k)
		}
		copy(o.marginals[i], start(i))
		floats.AddScaled(o.mass, o.theta[i]/float64(n), o.marginals[i])
		for len(o.terms) < len(incoming) {
			o.terms = append(o.terms, make([]float64, q))
		}
	}
	return o
}

// weigh sets marginal to γ_a e^(−θh_a) Π_k t_a / Z_i, and returns ln Z_i.
func (o *oracle) weigh(i int, messages [][]float64, mass, marginal []float64) (logZ float64) {
	for a := range marginal {
		marginal[a] = o.Sizes[a] * math.Exp(-o.theta[i]*floats.Dot(o.Affinity[a], mass))
	}
	for j, k := range o.incoming[i] {
		for a := range marginal {
			o.terms[j][a] = floats.Dot(o.Affinity[a], messages[k]) + 1e-100
			marginal[a] *= o.terms[j][a]
		}
	}
	return math.Log(normalize(marginal))
}

// update recomputes node i's marginal and outgoing messages, and returns the marginal's change.
func (o *oracle) update(i int, messages [][]float64, mass, marginal []float64) float64 {
	o.weigh(i, messages, mass, marginal)
	for j, k := range o.incoming[i] {
		normalize(floats.DivTo(o.messages[k^1], marginal, o.terms[j]))
	}
	change := floats.Distance(marginal, o.marginals[i], math.Inf(1))
	for a := range marginal {
		o.mass[a] += o.theta[i] * (marginal[a] - o.marginals[i][a]) / float64(o.N)
	}
	copy(o.marginals[i], marginal)
	return change
}

// sweep updates node by node, and returns the residual.
func (o *oracle) sweep() (residual float64) {
	marginal := make([]float64, o.Q())
	for i := range o.N {
		residual = max(residual, o.update(i, o.messages, o.mass, marginal))
	}
	return residual
}

// step updates all nodes from the same old messages and field.
func (o *oracle) step() {
	old, mass, marginal := o.messages, fractions(o.mass), make([]float64, o.Q())
	o.messages = matrix(len(old), o.Q())
	for i := range o.N {
		o.update(i, old, mass, marginal)
	}
}

func (o *oracle) converge() bool {
	for range 500 {
		if o.sweep() < 1e-9 {
			return true
		}
	}
	return false
}

// edgeMarginal returns μ_ab^ij at [a*q+b] for edge e, and Z_ij.
func (o *oracle) edgeMarginal(e int) (pair []float64, z float64) {
	for a, x := range o.messages[2*e] {
		for b, y := range o.messages[2*e+1] {
			pair = append(pair, o.Affinity[a][b]*x*y)
		}
	}
	return pair, normalize(pair)
}

func (o *oracle) freeEnergy() (f float64) {
	for i := range o.N {
		f -= o.weigh(i, o.messages, o.mass, make([]float64, o.Q())) / float64(o.N)
	}
	for e := range len(o.messages) / 2 {
		_, z := o.edgeMarginal(e)
		f += math.Log(z) / float64(o.N)
	}
	for a, row := range o.Affinity {
		f -= o.mass[a] * floats.Dot(row, o.mass) / 2
	}
	return f
}

func normalize(p []float64) (z float64) {
	z = floats.Sum(p)
	floats.Scale(1/z, p)
	return z
}
