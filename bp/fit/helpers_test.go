package fit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/bp/fit"
	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/sbm"
)

func family(t testing.TB, f sbm.Family) sbm.Model {
	t.Helper()
	model, err := f.Model()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func sample(t testing.TB, model sbm.Model, seed uint64) (*graph.Graph, []int32) {
	t.Helper()
	g, planted, err := model.Sample(seed)
	if err != nil {
		t.Fatal(err)
	}
	return g, planted
}

// heavyTailed draws from the degree-corrected model, with θ from a power law of exponent 2.5.
func heavyTailed(model sbm.Model, seed uint64) (*graph.Graph, []int32) {
	random := rand.New(rand.NewPCG(seed, 1))
	var planted []int32
	var firsts []int
	var cumulative [][]float64
	for group, count := range model.Counts() {
		thetas := make([]float64, count)
		for i := range thetas {
			thetas[i] = min(math.Pow(1-random.Float64(), -1/1.5), 100)
		}
		firsts, cumulative = append(firsts, len(planted)), append(cumulative, floats.CumSum(thetas, thetas))
		planted = append(planted, slices.Repeat([]int32{int32(group)}, count)...)
	}
	draw := func(group int) uint32 {
		sums := cumulative[group]
		i, _ := slices.BinarySearch(sums, random.Float64()*sums[len(sums)-1])
		return uint32(firsts[group] + i)
	}
	var edges []graph.Edge
	for a, row := range model.Affinity {
		for b, c := range row {
			for range int(c*model.Sizes[a]*model.Sizes[b]*float64(model.N)/2 + random.Float64()) {
				edges = append(edges, graph.Edge{U: draw(a), V: draw(b)})
			}
		}
	}
	g, _, _ := graph.New(model.N, edges)
	return g, planted
}

func mustFit(t testing.TB, g *graph.Graph, options fit.Options) *fit.Result {
	t.Helper()
	result, err := fit.Fit(t.Context(), g, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func withQ(q int) fit.Options { return fit.Options{MinQ: q, MaxQ: q} }
