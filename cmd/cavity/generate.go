package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cavity/cavity/graph/graphio"
	"github.com/cavity/cavity/sbm"
)

type generateFlags struct {
	model             modelFlags
	output, labelsOut string
	seed              uint64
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
	f.model.addTo(cmd)
	flags := cmd.Flags()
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
	if err := checkOutputs([]string{f.model.path}, f.output, f.labelsOut); err != nil {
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
	file, err := f.model.read(cmd)
	if err != nil {
		return sbm.Model{}, err
	}
	if file.Model.N == 0 {
		return sbm.Model{}, errors.New("the model has no number of nodes: pass --n")
	}
	if file.DegreeCorrected {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s is degree-corrected and holds no degrees: every node gets θ = 1\n", f.model.path)
		// A dense group of low degrees can call for an edge probability above 1.
		for _, row := range file.Model.Affinity {
			for b := range row {
				row[b] = min(row[b], float64(file.Model.N))
			}
		}
	}
	return file.Model, nil
}
