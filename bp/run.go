package bp

import (
	"context"
	"math"

	"github.com/cavity/cavity/bp/internal/crew"
	"github.com/cavity/cavity/bp/internal/kernel"
	"github.com/cavity/cavity/sbm"
)

// roughTolerance is close enough to a fixed point to tell which one it is, and its free energy.
const roughTolerance = 1e-2

// run takes one start to its result.
type run struct {
	*Solver
	options   Options
	crew      *crew.Crew
	residuals []float32
	relabeled bool
}

// solve goes near a fixed point and then onto it, each time moving on to a better labeling if
// there is one.
func (r *run) solve(ctx context.Context, model sbm.Model) (*Result, error) {
	s := r.newState(model)
	s.start()
	relabel := !r.options.NoRelabel && !r.options.Learn && r.options.Known == nil && !symmetric(model)

	var err error
	if rough := max(roughTolerance, r.options.Tolerance); relabel {
		if s, err = r.convergeRelabeling(ctx, s, rough, r.options.MaxSweeps/2); err == nil {
			s, err = r.convergeRelabeling(ctx, s, r.options.Tolerance, r.options.MaxSweeps)
		}
	} else {
		err = r.converge(ctx, s, r.options.Tolerance, r.options.MaxSweeps)
	}
	if err != nil {
		return nil, err
	}

	result := r.result(s)
	result.FreeEnergy, result.LogLikelihood = s.freeEnergy, s.logLikelihood()
	result.EdgeMarginals = s.edgeMarginalsInGraphOrder()
	return result, nil
}

// converge sweeps until the residual is within tolerance, or the run has made `limit` sweeps.
// The last sweep is always a measured one.
func (r *run) converge(ctx context.Context, s *state, tolerance float64, limit int) error {
	for len(r.residuals) < limit && !s.within(tolerance) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.options.Learn && s.measured {
			s.learn()
		}
		// Measuring slows a sweep, so it waits until this one looks like the last.
		forecast := s.residual * min(1, s.residual/s.previousResidual)
		s.sweep(r.options.Learn || len(r.residuals) == limit-1 || !(forecast > tolerance))
		r.residuals = append(r.residuals, float32(s.residual))
		if !r.options.NoDamping {
			s.watchForOscillation()
		}
	}
	return nil
}

// convergeRelabeling converges, and then follows better labelings while they lower the free energy.
func (r *run) convergeRelabeling(ctx context.Context, s *state, tolerance float64, limit int) (*state, error) {
	if err := r.converge(ctx, s, tolerance, limit); err != nil {
		return nil, err
	}
	for s.measured && len(r.residuals) < r.options.MaxSweeps-1 {
		labeling := s.betterLabeling()
		if labeling == nil {
			break
		}
		trial := r.newState(s.model)
		trial.startFrom(s, labeling)
		if err := r.converge(ctx, trial, tolerance, max(limit, (len(r.residuals)+r.options.MaxSweeps)/2)); err != nil {
			return nil, err
		}
		if trial.freeEnergy >= s.freeEnergy || s.within(r.options.Tolerance) && !trial.within(tolerance) {
			s.rejected = labeling
			break
		}
		s, r.relabeled = trial, true
	}
	return s, nil
}

// step makes a fixed number of all-at-once updates, from one set of messages into another.
func (r *run) step(ctx context.Context, model sbm.Model) (*Result, error) {
	s := r.newState(model)
	s.start()
	spare := kernel.Allocate[float32](len(s.messages))
	for range r.options.Steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, w := range s.workers {
			w.Source, w.Target = s.messages, spare
		}
		s.sweep(false)
		s.messages, spare = spare, s.messages
		r.residuals = append(r.residuals, float32(s.residual))
	}
	result := r.result(s)
	result.FreeEnergy, result.LogLikelihood = math.NaN(), math.NaN()
	return result, nil
}

func (r *run) result(s *state) *Result {
	return &Result{
		Model:     s.model,
		Marginals: s.marginalsInGraphOrder(),
		Converged: s.residual <= r.options.Tolerance,
		Sweeps:    len(r.residuals),
		Residuals: r.residuals,
		Damping:   s.damping,
		Relabeled: r.relabeled,
		Restart:   r.options.Restart,
	}
}
