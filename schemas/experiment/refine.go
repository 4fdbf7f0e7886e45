package experiment

import (
	"errors"

	"github.com/goccy/go-yaml/ast"
)

// DefaultRefinePoints is the default of Refine.MaxPoints.
const DefaultRefinePoints = 500

// Refine asks for more points where the stored runs show a transition, in place of a dense grid.
type Refine struct {
	// Resolution is the spacing to reach along the axis: c for coloring, and otherwise whichever of
	// epsilon and c has more values.
	Resolution float64
	// DeltaResolution, if above 0, is the spacing to reach in delta, where coexistence ends.
	DeltaResolution float64
	// MaxPoints is the most points that are added.
	MaxPoints int
}

// AlongEpsilon reports whether transitions are sought along epsilon, and not along c.
func (g Grid) AlongEpsilon() bool { return !g.Coloring && len(g.Epsilon) >= len(g.C) }

// Axis returns the values of the parameter along which transitions are sought.
func (g Grid) Axis() []float64 {
	if g.AlongEpsilon() {
		return g.Epsilon
	}
	return g.C
}

func (r *reader) refine(target **Refine) decoder {
	return func(node ast.Node) error {
		if on, err := boolean(node); err == nil && !on {
			*target = nil
			return nil
		}
		if *target == nil {
			*target = &Refine{MaxPoints: DefaultRefinePoints}
		}
		return r.mapping(map[string]decoder{
			"resolution":       into(&(*target).Resolution, positive),
			"delta_resolution": into(&(*target).DeltaResolution, positive),
			"max_points":       into(&(*target).MaxPoints, count(MaxPoints)),
		})(node)
	}
}

func (e *Experiment) checkRefine() error {
	switch {
	case e.Refine == nil:
		return nil
	case e.Refine.Resolution == 0:
		return errors.New("refine.resolution is missing: give the spacing of c or epsilon to reach, such as 0.05")
	case len(e.Files) > 0 || len(distinct(e.Model.Axis())) < 2:
		return errors.New("refine adds points between those of a grid: give model.c or model.epsilon two or more values, and no files")
	case e.Graphs == Forever:
		return errors.New("refine waits for complete points, which graphs: forever never has: give a number of graphs")
	case !e.Inference.Known || len(e.Inference.Init) == 0:
		return errors.New("refine follows runs to convergence under known parameters, and there are none: give inference.init and parameters: known")
	case e.Refine.DeltaResolution > 0 && len(distinct(e.Model.Delta)) < 2:
		return errors.New("refine.delta_resolution adds rows between those of the grid: give model.delta two or more values")
	}
	return nil
}
