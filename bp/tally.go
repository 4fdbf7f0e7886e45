package bp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/bp/internal/kernel"
)

// tally is what part of a sweep adds up. Only a measured sweep fills in logZ and pairs.
type tally struct {
	change float32
	counts []float64 // Σ μ_a^i
	masses []float64 // Σ θ_i μ_a^i
	logZ   float64   // Σ ln Z_i − Σ ln Z_ij, in the kernel's unit of affinity
	pairs  []float64 // at [a*q+b], Σ μ_ab^ij over both directions of the edges
}

func newTally(q int) tally {
	sums := make([]float64, (2+q)*q)
	return tally{counts: sums[:q], masses: sums[q : 2*q], pairs: sums[2*q:]}
}

func (t *tally) reset(measured bool) {
	t.change, t.logZ = 0, 0
	clear(t.counts)
	clear(t.masses)
	if measured {
		clear(t.pairs)
	}
}

func (t *tally) add(other *tally, measured bool) {
	t.change = max(t.change, other.change)
	t.logZ += other.logZ
	floats.Add(t.counts, other.counts)
	floats.Add(t.masses, other.masses)
	if measured {
		floats.Add(t.pairs, other.pairs)
	}
}

// drain takes over a frame's running totals.
func (t *tally) drain(f *kernel.Frame, measured bool) {
	for _, change := range &f.Change {
		t.change = max(t.change, change)
	}
	f.Change = kernel.Vector{}
	for a := range f.Q {
		t.counts[a] += f.Counts[a].Drain()
		t.masses[a] += f.Masses[a].Drain()
	}
	if !measured {
		return
	}
	for a := range f.Q {
		for b := range f.Q {
			t.pairs[a*f.Q+b] += float64(f.ScaledAffinity(a, b)) * f.Pairs[a*f.Stride+b].Drain()
		}
	}
	t.addLog(&f.EdgeMantissa, &f.EdgeExponent)
	f.EdgeMantissa.Fill(1)
	f.EdgeExponent = kernel.Ints{}
}

// addNodes adds the ln Z_i of the block that a frame has just settled.
func (t *tally) addNodes(f *kernel.Frame) {
	degrees := &f.Degrees[f.Block]
	for lane := kernel.Lanes - 1; degrees[lane] < 0; lane-- {
		f.Norm[lane], f.Scale[lane] = 1, 0
	}
	t.addLog(&f.Norm, &f.Scale)
}

func (t *tally) addLog(mantissas *kernel.Vector, exponents *kernel.Ints) {
	mantissa, exponent := kernel.Product(mantissas, exponents)
	t.logZ += math.Log(mantissa) + math.Ln2*float64(exponent)
}
