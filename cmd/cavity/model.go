package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cavity/cavity/sbm"
	"github.com/cavity/cavity/schemas/experiment"
)

// modelFlags give one model: a file, or the paper's parameters.
type modelFlags struct {
	family        sbm.Family
	epsilon, path string
}

func (f *modelFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.path, "model", "", "model `FILE`, in place of --q, --c, --epsilon and --delta")
	flags.IntVar(&f.family.N, "n", 0, "number of nodes; with --model, in place of the file's")
	flags.IntVar(&f.family.Q, "q", 2, "number of groups")
	flags.Float64Var(&f.family.C, "c", 0, "mean degree")
	flags.StringVar(&f.epsilon, "epsilon", "0", "c_in − c_out (not their ratio), or the word coloring")
	flags.Float64Var(&f.family.Delta, "delta", 0, "step in size between groups; 0 makes them equal")
}

// read returns the model, whose N is 0 if none is given.
func (f *modelFlags) read(cmd *cobra.Command) (file experiment.ModelFile, err error) {
	given := cmd.Flags().Changed
	switch {
	case given("n") && f.family.N < 1:
		return file, fmt.Errorf("--n is %d: it must be 1 or more", f.family.N)
	case f.path == "" && !given("c"):
		return file, errors.New("no model is given: pass --model FILE, or --c with --n, --q, --epsilon and --delta as needed")
	case f.path != "" && (given("q") || given("c") || given("epsilon") || given("delta")):
		return file, errors.New("--model takes the place of --q, --c, --epsilon and --delta: pass one or the others")
	case f.path != "":
		if file, err = experiment.ReadModel(f.path); given("n") {
			file.Model.N = f.family.N
		}
		return file, err
	}
	if f.family.Coloring = f.epsilon == "coloring"; !f.family.Coloring {
		if f.family.Epsilon, err = strconv.ParseFloat(f.epsilon, 64); err != nil {
			return file, fmt.Errorf("--epsilon is %q: give c_in − c_out as a number, or the word coloring", f.epsilon)
		}
	}
	file.Model, err = f.family.Model()
	return file, err
}
