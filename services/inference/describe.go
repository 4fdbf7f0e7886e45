package inference

import (
	"math"
	"slices"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/schemas"
)

// describe fills in what a run found, and how that compares with the planted groups.
func describe(run *schemas.Run, result *bp.Result, planted []int32, degrees []uint32) {
	run.Converged, run.Sweeps, run.Residuals = result.Converged, uint32(result.Sweeps), result.Residuals
	run.FreeEnergy, run.LogLikelihood = result.FreeEnergy, result.LogLikelihood
	run.Relabeled, run.Damping = result.Relabeled, result.Damping

	scores := bp.Score(result, planted)
	run.Overlap, run.MarginalOverlap, run.RawOverlap, run.NMI = scores.Overlap, scores.MarginalOverlap, scores.RawOverlap, scores.NMI
	run.Confidence, run.Purity = scores.Confidence, scores.Purity
	if math.IsNaN(scores.Overlap) { // no node's group is known
		return
	}
	run.Matching, run.Confusion = convert[int32](scores.Matching), convert[uint32](slices.Concat(scores.Confusion...))
	run.CalibrationValue, run.CalibrationNodes, run.CalibrationCorrect = columns(scores.Calibration(result, planted))
	run.DegreeValue, run.DegreeNodes, run.DegreeCorrect = columns(scores.ByDegree(result, planted, degrees))
}

func convert[T int32 | uint32](numbers []int) []T {
	converted := make([]T, len(numbers))
	for i, number := range numbers {
		converted[i] = T(number)
	}
	return converted
}

func columns(bins []bp.Bin) (values []float64, nodes, correct []uint32) {
	for _, bin := range bins {
		values, nodes, correct = append(values, bin.Value), append(nodes, uint32(bin.Nodes)), append(correct, uint32(bin.Correct))
	}
	return values, nodes, correct
}
