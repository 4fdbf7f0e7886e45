package experiment_test

import (
	"strings"
	"testing"

	"github.com/cavity/cavity/schemas/experiment"
)

func TestRefine(t *testing.T) {
	parse := func(sets ...string) (*experiment.Experiment, error) {
		const text = "model: {n: 100, q: 2, c: 3, epsilon: [1, 5]}\nrefine:\n  resolution: 0.1\n"
		return experiment.Parse(experiment.Source{File: "e.yaml", Text: text, Sets: sets})
	}
	if e, err := parse("refine.max_points=7"); err != nil || *e.Refine != (experiment.Refine{Resolution: 0.1, MaxPoints: 7}) {
		t.Errorf("an override of one key gave %+v, %v", e, err)
	}
	if e, err := parse("refine=off"); err != nil || e.Refine != nil {
		t.Errorf("off gave %+v, %v", e, err)
	}
	for set, cause := range map[string]string{
		"refine.resolution=0":          "above 0",
		"refine.step=1":                "unknown key",
		"model.epsilon=[4, 4]":         "e.yaml:2: refine adds points between",
		"graphs=forever":               "complete points",
		"inference.parameters=learned": "known parameters",
		"refine.delta_resolution=0.01": "model.delta two or more",
	} {
		if _, err := parse(set); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", set, err, cause)
		}
	}
}
