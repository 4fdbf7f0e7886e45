// Package theory predicts what belief propagation finds on a block-model graph of infinite size,
// when it knows the model. Predict follows the distribution of the messages by population dynamics,
// and DegreeOnly and KestenStigum are closed forms.
package theory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/sbm"
)

// Version changes whenever the same model and options would give another prediction.
const Version = 1

// Defaults and limits.
const (
	DefaultPopulation = 1 << 13
	DefaultTolerance  = 1e-3
	MaxPopulation     = 1 << 22
	MaxDegree         = 10_000 // the most that a group's mean degree may be
)

const (
	// A standard error comes from this many stretches of a run, or at least this many t-step runs.
	batches = 8
	// A run is judged first after this many generations, and given up after the last.
	firstGenerations = 96
	lastGenerations  = 800
	// A run has settled only if it knows its excess over chance to this fraction. An absolute
	// tolerance would miss the slow growth of a small excess.
	relativeTolerance = 0.02
	// negligible is an excess over chance that rounding could give.
	negligible = 1e-6
	// A population whose excess is below this is sure to end at the prior, if that is stable.
	absorbed = 1e-4
	// jump is a change of the overlap that no fluctuation gives.
	jump = 0.02
)

// ErrRandomSteps is Predict's error for a fixed number of steps from random messages, which are
// not the posterior of any observation.
var ErrRandomSteps = errors.New("a fixed number of steps is predicted from the prior and planted starts only")

// Options are the settings of a prediction. The zero value is the fixed point from a random start.
type Options struct {
	// Start defaults to bp.Random. Random and Uniform both stand for the prior, slightly disturbed.
	Start bp.Start
	// Steps, if above 0, asks for the marginals after that many updates.
	Steps int
	// Population is about how many messages are kept. A larger one is slower, and can be trusted
	// closer to a transition. The default is 8192.
	Population int
	// Tolerance is the standard error of the overlaps to aim for. The default is 0.001.
	Tolerance float64
	// Seed chooses the random numbers.
	Seed uint64
}

// Prediction holds the limits of bp's scores and free energy as n grows, with their standard errors.
type Prediction struct {
	Overlap, OverlapSE                 float64
	MarginalOverlap, MarginalOverlapSE float64
	// FreeEnergy is per node, as bp.Result's. It is NaN after a fixed number of steps.
	FreeEnergy, FreeEnergySE float64
	// Converged reports whether the standard errors came within the tolerance. At a transition they may not.
	Converged bool
	// Generations counts the times that the population was replaced.
	Generations int
}

// Validate checks the settings.
func (o Options) Validate() error {
	switch {
	case o.Population < 0 || o.Population > MaxPopulation:
		return fmt.Errorf("population is %d: it must be from 1 to %d", o.Population, MaxPopulation)
	case o.Steps > 0 && cmp.Or(o.Start, bp.Random).IsRandom():
		return ErrRandomSteps
	}
	return bp.Options{Start: o.Start, Steps: o.Steps, Tolerance: o.Tolerance}.Validate()
}

// Predict works on one thread, ignores model.N, and gives the same answer to the same arguments.
// The errors are invalid options, a model that fails ValidateGroups or passes MaxDegree, and the context's.
func Predict(ctx context.Context, model sbm.Model, options Options) (Prediction, error) {
	if err := cmp.Or(model.ValidateGroups(), options.Validate()); err != nil {
		return Prediction{}, err
	}
	if degree := slices.Max(model.GroupDegrees()); degree > MaxDegree {
		return Prediction{}, fmt.Errorf("a group's mean degree is %g, and the limit for a prediction is %d", degree, MaxDegree)
	}
	options.Start = cmp.Or(options.Start, bp.Random)
	options.Population = cmp.Or(options.Population, DefaultPopulation)
	options.Tolerance = cmp.Or(options.Tolerance, DefaultTolerance)
	if options.Steps > 0 {
		return afterSteps(ctx, model, options)
	}
	return atFixedPoint(ctx, model, options)
}

// afterSteps averages independent runs.
func afterSteps(ctx context.Context, model sbm.Model, options Options) (Prediction, error) {
	p := newPopulation(model, options)
	var runs []sample
	for {
		p.start(options.Start)
		var last sample
		for range options.Steps {
			if err := ctx.Err(); err != nil {
				return Prediction{}, err
			}
			last = p.advance(false)
		}
		if runs = append(runs, last); len(runs)%batches > 0 {
			continue
		}
		prediction := average(runs, len(runs))
		prediction.Generations = len(runs) * options.Steps
		prediction.Converged = prediction.within(options.Tolerance)
		if prediction.Converged || len(runs) >= lastGenerations {
			return prediction, nil
		}
	}
}

// atFixedPoint averages the last two thirds of one run, and lengthens the run until that is steady.
func atFixedPoint(ctx context.Context, model sbm.Model, options Options) (Prediction, error) {
	// With equal degrees the prior is a fixed point, which sampling noise would only blur.
	priorIsFixed := degreesAreEqual(model)
	priorIsStable := priorIsFixed && KestenStigum(model) <= 1+1e-9
	if priorIsFixed && options.Start == bp.Prior || priorIsStable && options.Start.IsRandom() {
		return atPrior(model, 0), nil
	}

	p := newPopulation(model, options)
	p.start(options.Start)
	chance := floats.Dot(model.Sizes, model.Sizes)
	var history []sample
	for length := firstGenerations; ; length += length / (6 * batches) * 3 * batches {
		for len(history) < length {
			if err := ctx.Err(); err != nil {
				return Prediction{}, err
			}
			latest := p.advance(len(history) >= firstGenerations/3)
			if history = append(history, latest); priorIsStable && latest.marginalOverlap-chance < absorbed {
				return atPrior(model, len(history)), nil
			}
		}
		prediction := average(history[length/3:], batches)
		// Two halves show a drift, or a memory longer than a batch, that the batches would understate.
		halves := average(history[length/3:], 2)
		prediction.OverlapSE = max(prediction.OverlapSE, halves.OverlapSE)
		prediction.MarginalOverlapSE = max(prediction.MarginalOverlapSE, halves.MarginalOverlapSE)
		prediction.Generations = length
		prediction.Converged = prediction.within(options.Tolerance) &&
			prediction.MarginalOverlapSE <= relativeTolerance*(prediction.MarginalOverlap-chance)+negligible
		if prediction.Converged {
			return prediction, nil
		}
		if length >= lastGenerations {
			// A mean across a jump belongs to neither fixed point, so such a run is taken at its end.
			if end := average(history[length-2*batches:], 2); math.Abs(end.MarginalOverlap-prediction.MarginalOverlap) > jump {
				prediction.Overlap, prediction.MarginalOverlap, prediction.FreeEnergy = end.Overlap, end.MarginalOverlap, end.FreeEnergy
			}
			return prediction, nil
		}
	}
}

func (p Prediction) within(tolerance float64) bool {
	return max(p.OverlapSE, p.MarginalOverlapSE) <= tolerance
}

// average takes the standard errors from the means of a number of equal parts.
func average(samples []sample, parts int) (p Prediction) {
	mean := func(of func(sample) float64) (value, standardError float64) {
		means, size := make([]float64, parts), len(samples)/parts
		for i, s := range samples {
			means[i/size] += of(s) / float64(size)
		}
		value, deviation := stat.MeanStdDev(means, nil)
		return value, deviation / math.Sqrt(float64(parts))
	}
	p.Overlap, p.OverlapSE = mean(func(s sample) float64 { return s.overlap })
	p.MarginalOverlap, p.MarginalOverlapSE = mean(func(s sample) float64 { return s.marginalOverlap })
	p.FreeEnergy, p.FreeEnergySE = mean(func(s sample) float64 { return s.freeEnergy })
	return p
}
