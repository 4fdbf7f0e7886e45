package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/cavity/cavity/graph/graphio"
	"github.com/cavity/cavity/sbm"
	"github.com/cavity/cavity/schemas/experiment"
)

func init() { commands = append(commands, newGenerateCommand) }

type generateFlags struct {
	family                            sbm.Family
	epsilon, model, output, labelsOut string
	seed                              uint64
}

func newGenerateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:     "generate",
		GroupID: groupNetworks,
		Short:   "Draw one graph from a block model",
		Long: "Draw one graph from a block model, and write it as an edge list of the nodes 0 to n−1.\n" +
			"An isolated node is a line of one name. The same model and seed always give the same graph.",
		Example: "  cavity generate --n 100000 --q 2 --c 3 --epsilon 4 --delta 0.2 -o graph.txt --labels-out labels.txt\n" +
			"  cavity generate --model model.yaml --seed 7 -o graph.txt.gz",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.IntVar(&f.family.N, "n", 0, "number of nodes; with --model, in place of the file's")
	flags.IntVar(&f.family.Q, "q", 2, "number of groups")
	flags.Float64Var(&f.family.C, "c", 0, "mean degree")
	flags.StringVar(&f.epsilon, "epsilon", "0", "c_in − c_out (not their ratio), or the word coloring")
	flags.Float64Var(&f.family.Delta, "delta", 0, "step in size between groups; 0 makes them equal")
	flags.StringVar(&f.model, "model", "", "model `FILE`, in place of --q, --c, --epsilon and --delta")
	flags.Uint64Var(&f.seed, "seed", 1, "random seed")
	flags.StringVarP(&f.output, "output", "o", "-", "write the graph to `FILE` (.txt, .csv or .tsv, and .gz)")
	flags.StringVar(&f.labelsOut, "labels-out", "", "write each node's planted group to `FILE`")
	return cmd
}

func (f *generateFlags) run(cmd *cobra.Command) error {
	model, err := f.readModel(cmd)
	if err != nil {
		return err
	}
	separator, err := graphio.Separator(f.output)
	if err != nil {
		return err
	}
	labelSeparator, err := graphio.Separator(f.labelsOut)
	if err != nil {
		return err
	}
	if err := checkOutputs([]string{f.model}, f.output, f.labelsOut); err != nil {
		return err
	}
	g, planted, err := model.Sample(f.seed)
	if err != nil {
		return err
	}
	if err := writeOutput(f.output, cmd.OutOrStdout(), func(w io.Writer) error { return graphio.WriteEdgeList(w, g, separator) }); err != nil {
		return err
	}
	return writeOutput(f.labelsOut, cmd.OutOrStdout(), func(w io.Writer) error { return graphio.WriteLabels(w, planted, labelSeparator) })
}

func (f *generateFlags) readModel(cmd *cobra.Command) (sbm.Model, error) {
	given := cmd.Flags().Changed
	if f.model == "" {
		if !given("n") || !given("c") {
			return sbm.Model{}, errors.New("no model is given: pass --n and --c, with --q, --epsilon and --delta as needed, or --model FILE")
		}
		if f.family.Coloring = f.epsilon == "coloring"; !f.family.Coloring {
			var err error
			if f.family.Epsilon, err = strconv.ParseFloat(f.epsilon, 64); err != nil {
				return sbm.Model{}, fmt.Errorf("--epsilon is %q: give c_in − c_out as a number, or the word coloring", f.epsilon)
			}
		}
		return f.family.Model()
	}

	if given("q") || given("c") || given("epsilon") || given("delta") {
		return sbm.Model{}, errors.New("--model takes the place of --q, --c, --epsilon and --delta: pass one or the others")
	}
	file, err := experiment.ReadModel(f.model)
	if err != nil {
		return sbm.Model{}, err
	}
	if given("n") {
		file.Model.N = f.family.N
	} else if file.Model.N == 0 {
		return sbm.Model{}, fmt.Errorf("%s gives no n: add it, or pass --n", f.model)
	}
	if file.DegreeCorrected {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s is degree-corrected and holds no degrees: every node gets θ = 1\n", f.model)
		capProbabilities(file.Model)
	}
	return file.Model, nil
}

// capProbabilities lowers each affinity that would make an edge's probability more than 1. A model
// learned from a dense group can have one.
func capProbabilities(model sbm.Model) {
	for _, row := range model.Affinity {
		for b := range row {
			row[b] = min(row[b], float64(model.N))
		}
	}
}
