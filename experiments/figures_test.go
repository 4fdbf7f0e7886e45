package experiments

import (
	"fmt"
	"testing"

	"github.com/cavity/cavity/schemas/experiment"
)

func TestFiguresHaveTheirSizes(t *testing.T) {
	for figure := 1; figure <= 7; figure++ {
		name := fmt.Sprint("fig", figure)
		e, err := Load(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		values, rows, graphs := 25, 1, 4
		switch e.Plots[0].ResolvedKind() {
		case experiment.Heatmap:
			values, rows, graphs = 20, 15, 1
		case experiment.Phases:
			values = 2 // refinement adds the rest
		}
		if e.Name != name || e.Model.N[0] != 100_000 || len(e.Model.Axis()) < values || len(e.Model.Delta) < rows || e.Graphs < graphs {
			t.Errorf("%s: %+v, with %d graphs", name, e.Model, e.Graphs)
		}
		if _, err := Load(name, []string{"model.n=10000"}); err != nil {
			t.Error(err)
		}
	}
}
