// Package kernel updates 16 nodes of a graph at once, one in each lane of a vector.
//
// The 16 nodes are a block, and their k-th edges are the block's k-th row. An update is Absorb,
// Settle and Emit, in that order. portable.go defines each step as a plain loop, and the assembly
// that gen writes equals it up to rounding.
//
// A message lives in a slot as the q−1 odds μ_a/μ_0, which keeps small probabilities exact, needs
// no normalizing, and makes it one number at q = 2. A lane with no edge in a row names slot 0.
//
// Nothing overflows float32, at any degree: affinities are scaled into [2⁻³¹, ½], marginals stop at
// about 2⁻⁶⁰, and a product keeps its exponent apart, taking it out after every four factors.
package kernel

import "math"

const (
	// Lanes is the number of nodes in a block.
	Lanes = 16
	// MaxGroups is the largest q.
	MaxGroups = 256
	// Ahead is how many rows in advance Absorb prefetches. Frame.From needs that many spare rows.
	Ahead = 8
	// Impossible is the base-2 logarithm that stands for a probability of 0.
	Impossible = -1 << 29

	// tile is the number of groups that the matrix loops take at a time.
	tile = 4
	// The spare entries keep a Frame's arrays from lying a multiple of 4 KiB apart, which stalls loads.
	groupCapacity = MaxGroups + 2*tile

	affinityFloor    = 0x1p-30
	exponentFloor    = -60
	factorsPerSplit  = 4
	float32Mantissas = 23
	float32Bias      = 127
)

type (
	// Vector holds a float for each lane.
	Vector [Lanes]float32
	// Ints holds an integer for each lane.
	Ints [Lanes]int32
	// Slots is a row: the slot of each lane's edge.
	Slots [Lanes]uint32
)

// Prior gives a node's weight for group a before its edges count: 2^(LogSize − θ·Field).
type Prior struct{ LogSize, Field float32 }

// Frame is one thread's view of a run: the kernel's arguments, scratch space and running totals.
// The assembly checks no bounds, so NewFrame sizes the scratch, and the caller vouches for the rest.
type Frame struct {
	// Absorb leaves Π_k t_a as Mantissas[a]·2^Exponents[a].
	Mantissas [groupCapacity]Vector
	Exponents [groupCapacity]Ints
	// Settle leaves Z_i as Norm·2^Scale.
	Norm  Vector
	Scale Ints
	// Pair multiplies EdgeMantissa·2^EdgeExponent by 1/Z_ij, for each slot above Finished.
	EdgeMantissa Vector
	EdgeExponent Ints
	// Settle raises Change to the largest change of a marginal, adds μ_a to Counts[a], and
	// adds θμ_a to Masses[a].
	Change Vector
	Counts [groupCapacity]Vector
	Masses [groupCapacity]Vector

	Priors [MaxGroups]Prior
	// A node's θ is ThetaBase + ThetaSlope·degree.
	ThetaBase, ThetaSlope float32
	// Damping is the weight of a message's Memory.
	Damping float32

	// The block to update has the rows from Row to Row+Rows−1.
	Block, Row, Rows int
	// A slot of the block is above Finished if its other end is in a later block.
	Finished uint32

	// Absorb reads the slots From of Source, and Emit writes the slots To of Target.
	From, To       []Slots
	Source, Target []float32
	Prefetch       bool
	// Degrees holds each block's degrees, and −1 for a lane with no node.
	Degrees []Ints
	// Marginals holds μ_a at [block*Q+a].
	Marginals []Vector
	// Memory, unless nil, holds at [row*Q+a] the messages that Absorb used last time.
	Memory []Vector

	// For the block's k-th row, [k*Stride+a] holds the incoming message μ_a, its term
	// t_a = Σ_b c_ab μ_b, and after Pair the outgoing message before normalizing.
	Messages, Terms, Cavities []Vector
	// Pair adds μ_ab^ij/c_ab to Pairs[a*Stride+b].
	Pairs []Vector

	Q, Width, Stride int
	// Affinity holds the scaled c_ab at [(a/tile*Q+b)*tile+a%tile].
	Affinity []float32

	routines
}

// Width returns the number of floats in a slot: q−1, in whole 16-byte pieces beyond q = 2.
func Width(q int) int {
	if q <= 2 {
		return 1
	}
	return wholeTiles(q - 1)
}

func wholeTiles(n int) int { return (n + tile - 1) / tile * tile }

// NewFrame returns a frame for q groups and blocks of up to maxRows rows.
func NewFrame(tier *Tier, q, maxRows int) *Frame {
	stride, rows := wholeTiles(q)+1, max(maxRows, 1)
	f := &Frame{
		ThetaBase: 1,
		Q:         q, Width: Width(q), Stride: stride,
		Affinity: make([]float32, wholeTiles(q)*q),
		Messages: Allocate[Vector](rows * stride),
		Terms:    Allocate[Vector](rows * stride),
		Cavities: Allocate[Vector](rows * stride),
		Pairs:    Allocate[Vector](wholeTiles(q) * stride),
		routines: tier.routinesFor(q),
	}
	f.EdgeMantissa.Fill(1)
	return f
}

// SetAffinity stores c_ab in the kernel's range, and returns the unit that it is now measured in.
func (f *Frame) SetAffinity(affinity [][]float64) (unit float64) {
	largest := math.SmallestNonzeroFloat32
	for _, row := range affinity {
		for _, c := range row {
			largest = max(largest, c)
		}
	}
	for a, row := range affinity {
		for b, c := range row {
			*f.affinity(a, b) = float32(max(c/largest, affinityFloor) / 2)
		}
	}
	return 2 * largest
}

// ScaledAffinity returns c_ab as the kernel uses it.
func (f *Frame) ScaledAffinity(a, b int) float32 { return *f.affinity(a, b) }

func (f *Frame) affinity(a, b int) *float32 { return &f.Affinity[(a/tile*f.Q+b)*tile+a%tile] }

// BlockMarginals returns the current block's marginals, by group.
func (f *Frame) BlockMarginals() []Vector { return f.Marginals[f.Block*f.Q:][:f.Q] }

// JoinLanes multiplies the lanes' products together, after Absorb, for a block that spreads one
// node's edges over all its lanes. The node counts as lane 0.
func (f *Frame) JoinLanes() {
	for a := range f.Q {
		mantissa, exponent := Product(&f.Mantissas[a], &f.Exponents[a])
		f.Mantissas[a][0], f.Exponents[a][0] = float32(mantissa), int32(exponent)
	}
}

// Product multiplies the lanes of mantissas·2^exponents together. Its mantissa is in [1, 2).
func Product(mantissas *Vector, exponents *Ints) (mantissa float64, exponent int) {
	mantissa = 1
	for lane := range Lanes {
		mantissa *= float64(mantissas[lane])
		exponent += int(exponents[lane])
	}
	fraction, shift := math.Frexp(mantissa)
	return 2 * fraction, exponent + shift - 1
}

// SpreadLane copies lane 0's marginal to every lane, so that Emit can follow JoinLanes.
func (f *Frame) SpreadLane() {
	marginals := f.BlockMarginals()
	for a := range marginals {
		marginals[a].Fill(marginals[a][0])
	}
}

// Fill sets every lane to x.
func (v *Vector) Fill(x float32) {
	for lane := range v {
		v[lane] = x
	}
}

// Drain returns the sum of the lanes, and clears them.
func (v *Vector) Drain() float64 {
	var sums [4]float32
	for i := range sums {
		sums[i] = (v[i] + v[i+4]) + (v[i+8] + v[i+12])
	}
	*v = Vector{}
	return float64(sums[0]) + float64(sums[1]) + float64(sums[2]) + float64(sums[3])
}
