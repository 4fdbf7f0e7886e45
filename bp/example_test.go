package bp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/sbm"
)

// Draw a graph with unequal groups, and find them again.
func Example() {
	model, err := sbm.Family{N: 100_000, Q: 2, C: 3, Epsilon: 5, Delta: 0.8}.Model()
	if err != nil {
		log.Fatal(err)
	}
	g, planted, err := model.Sample(1)
	if err != nil {
		log.Fatal(err)
	}
	result, err := bp.NewSolver(g).Best(context.Background(), model, bp.Options{Seed: 1}, 4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("converged %t, overlap %.2f\n", result.Converged, bp.Score(result, planted).Overlap)
	// Output: converged true, overlap 0.96
}

// One step from the prior classifies each node by its degree alone.
func ExampleSolver_Run_steps() {
	g, _, err := graph.New(4, []graph.Edge{{U: 0, V: 1}, {U: 0, V: 2}})
	if err != nil {
		log.Fatal(err)
	}
	model := sbm.Model{Sizes: []float64{0.5, 0.5}, Affinity: [][]float64{{3, 1}, {1, 1}}}
	result, err := bp.NewSolver(g).Run(context.Background(), model, bp.Options{Start: bp.Prior, Steps: 1})
	if err != nil {
		log.Fatal(err)
	}
	for node, degree := range g.Degrees() {
		fmt.Printf("degree %d: %.3f\n", degree, result.Marginal(node))
	}
	// Output:
	// degree 2: [0.595 0.405]
	// degree 1: [0.424 0.576]
	// degree 1: [0.424 0.576]
	// degree 0: [0.269 0.731]
}
