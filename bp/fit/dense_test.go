package fit_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/bp/fit"
	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/sbm"
)

func TestDenseGroupsAreFound(t *testing.T) {
	for _, c := range []struct {
		n, q    int
		in, out float64
	}{{60, 3, 0.85, 0.4}, {200, 4, 0.7, 0.4}, {200, 2, 0.9, 0.75}, {150, 3, 0.2, 0.55}, {200, 1, 0.5, 0.5}, {40, 1, 0.8, 0.8}} {
		model := sbm.Model{N: c.n, Sizes: make([]float64, c.q)}
		for a := range c.q {
			row := make([]float64, c.q)
			floats.AddConst(c.out*float64(c.n), row)
			row[a], model.Sizes[a] = c.in*float64(c.n), 1/float64(c.q)
			model.Affinity = append(model.Affinity, row)
		}
		g, planted := sample(t, model, 1)
		r := mustFit(t, g, fit.Options{})
		overlap, inside := bp.Score(r.Result, planted).Overlap, r.Model.Affinity[0][0]/float64(c.n)
		if !r.Dense || !r.Converged || r.Model.Q() != c.q || overlap < 0.95 || math.Abs(inside-c.in) > 0.06 {
			t.Errorf("%+v: q = %d, overlap %.3f, %.3f inside a group, converged %v", c, r.Model.Q(), overlap, inside, r.Converged)
		}
	}
}

func TestTheDenseLikelihoodEqualsItsBoundByEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, q := rapid.IntRange(3, 7).Draw(t, "n"), rapid.IntRange(1, 3).Draw(t, "q")
		joined, edges := map[graph.Edge]bool{}, []graph.Edge(nil)
		for v := range uint32(n) {
			for u := range v {
				if e := (graph.Edge{U: u, V: v}); u+1 == v || rapid.Bool().Draw(t, "edge") {
					joined[e], edges = true, append(edges, e)
				}
			}
		}
		g, _, _ := graph.New(n, edges)
		known := rapid.Int32Range(-1, int32(q-1)).Draw(t, "known")
		options := fit.Options{MinQ: q, MaxQ: q, DegreeCorrection: fit.Off, Known: []int32{known, -1, -1, -1, -1, -1, -1}[:n]}
		r, err := fit.Fit(t.Context(), g, options)
		if err != nil || !r.Dense || known >= 0 && r.Marginal(0)[known] != 1 {
			t.Fatalf("%+v, %v", r, err)
		}

		// The bound is the mean over the marginals of each partition's log-likelihood, plus their entropy.
		var bound, evidence float64
		for code := range int(math.Pow(float64(q), float64(n))) {
			group := func(node uint32) int { return code / int(math.Pow(float64(q), float64(node))) % q }
			chance, weight := 1.0, 1.0
			for v := range uint32(n) {
				chance, weight = chance*r.Model.Sizes[group(v)], weight*float64(r.Marginal(int(v))[group(v)])
				for u := range v {
					p := min(max(r.Model.Affinity[group(u)][group(v)]/float64(n), 1e-9), 1-1e-9)
					chance *= map[bool]float64{true: p, false: 1 - p}[joined[graph.Edge{U: u, V: v}]]
				}
			}
			if evidence += chance; weight > 0 {
				bound += weight * math.Log(chance/weight)
			}
		}
		if math.Abs(r.LogLikelihood-bound) > 1e-4 || r.LogLikelihood > math.Log(evidence)+1e-6 {
			t.Fatalf("the log-likelihood is %v, the bound %v, and the exact value %v", r.LogLikelihood, bound, math.Log(evidence))
		}
	})
}
