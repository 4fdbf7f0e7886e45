package phases

import (
	"math"

	"github.com/cavity/cavity/sbm"
)

// slack keeps a gap that equals the resolution, but for rounding, from being halved.
const slack = 1 + 1e-9

// Bisect returns the middle of each gap that may hold a transition and is wider than the
// resolution. It may name a model twice.
func (d Diagram) Bisect(resolution float64) []sbm.Family {
	var middles []sbm.Family
	for _, row := range d.Rows {
		for _, gap := range row.gaps {
			if gap.width() > slack*resolution {
				middles = append(middles, d.Family(gap.middle(), row.Delta))
			}
		}
	}
	return middles
}

// BisectDelta returns a row with the given values on the axis, halfway between the last row with
// a coexistence region and the next, unless these are within the resolution.
func (d Diagram) BisectDelta(resolution float64, axis []float64) []sbm.Family {
	var gap interval
	for i, row := range d.Rows {
		if row.coexists {
			next := d.Rows[min(i+1, len(d.Rows)-1)].Delta
			gap = interval{math.Copysign(row.Delta, next), next}
		}
	}
	if gap.width() <= slack*resolution {
		return nil
	}
	var row []sbm.Family
	for _, x := range axis {
		if d.Axis == "c" || x*d.Direction >= 0 {
			row = append(row, d.Family(x, gap.middle()))
		}
	}
	return row
}
