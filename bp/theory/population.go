package theory

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/bp/internal/kernel"
	"github.com/cavity/cavity/sbm"
)

// A population stands for the distribution P of the message that a random node sends, which at
// infinite n is also that of its marginal.
//
// Under the true model a message is a posterior, so the nodes of group b send μ with probability
// P(μ) μ_b/γ_b (the Nishimori condition), and a node of group a receives Poisson(c_a) messages,
// each drawn with weight t_a(μ). A generation draws them just so. It also divides each μ_b by its
// sample mean m_b in place of γ_b, which makes the field exactly c_a and the update exactly Bayes'
// rule, whatever the last generation was. So noise cannot build up in the group sizes or break the
// symmetry between groups, as it does when each group keeps a population of its own.
type population struct {
	*kernel.Frame
	model  sbm.Model
	random *rand.PCG

	// Each group has `size` members, a power of two, in consecutive blocks.
	size, blocks int
	degrees      []float64   // c_a
	cumulative   [][]float64 // by group, the distribution of the degree
	shares       []float64   // m_b
	unit         float64     // of the kernel's affinities

	members []float32       // each member's message, in the kernel's slots
	places  []kernel.Slots  // by block, its members' slots
	weights []kernel.Vector // at [a*blocks of all groups + block], t_a of each member
	pools   [][]float32     // by group, `size` slots that its nodes draw their messages from
	picks   []uint32
	draws   []kernel.Slots
}

// sample is what one generation says about the prediction.
type sample struct{ overlap, marginalOverlap, freeEnergy float64 }

const (
	// A draw from a pool takes 16 random bits.
	smallestGroup, largestGroup = 1 << 8, 1 << 16
	// A starting probability is never lower, so that all odds are finite.
	smallestStart = 0x1p-60
)

func newPopulation(model sbm.Model, options Options) *population {
	q, width := model.Q(), kernel.Width(model.Q())
	size := 1 << bits.Len(uint(min(max(options.Population/q, smallestGroup), largestGroup)-1))
	degrees := model.GroupDegrees()
	rows := degreeBound(slices.Max(degrees))
	p := &population{
		Frame: kernel.NewFrame(kernel.Tiers()[0], q, rows),
		model: model, random: rand.NewPCG(options.Seed, Version),
		size: size, blocks: size / kernel.Lanes, degrees: degrees, shares: make([]float64, q),
		members: kernel.Allocate[float32]((1 + q*size) * width),
		places:  make([]kernel.Slots, q*size/kernel.Lanes),
		picks:   make([]uint32, size+1),
		draws:   make([]kernel.Slots, rows),
	}
	p.weights = kernel.Allocate[kernel.Vector](q * len(p.places))
	p.Degrees = make([]kernel.Ints, len(p.places))
	p.Marginals = kernel.Allocate[kernel.Vector](q * len(p.places))
	p.To, p.Target = p.places, p.members
	for member := range q * size {
		p.places[member/kernel.Lanes][member%kernel.Lanes] = uint32(member + 1)
	}
	for a, degree := range degrees {
		p.Priors[a] = kernel.Prior{
			LogSize: float32(max(math.Log2(model.Sizes[a]), kernel.Impossible)),
			Field:   float32(math.Log2E * (degree - degrees[0])),
		}
		mass := make([]float64, rows)
		for d := range mass {
			mass[d] = poisson(degree, d)
		}
		p.cumulative = append(p.cumulative, floats.CumSum(mass, mass))
		p.pools = append(p.pools, kernel.Allocate[float32]((1+size)*width))
	}
	return p
}

// start sets each member's marginal.
func (p *population) start(start bp.Start) {
	clear(p.shares)
	marginal := make([]float64, p.Q)
	for member := range p.Q * p.size {
		group := member / p.size
		for a, size := range p.model.Sizes {
			switch {
			case start == bp.Planted && a != group:
				size = 0
			case start.IsRandom():
				size *= 0.9 + 0.2*p.uniform()
			}
			marginal[a] = max(size, smallestStart)
		}
		scale := 1 / floats.Sum(marginal)
		for a, x := range marginal {
			p.Marginals[member/kernel.Lanes*p.Q+a][member%kernel.Lanes] = float32(scale * x)
			p.shares[a] += scale * x * p.model.Sizes[group] / float64(p.size)
		}
	}
}

func (p *population) uniform() float64 { return float64(p.random.Uint64()>>11) / (1 << 53) }

// advance replaces every member. The free energy is NaN unless the generation is measured.
func (p *population) advance(measure bool) sample {
	p.weigh()
	for a := range p.Q {
		p.fillPool(a)
	}
	clear(p.shares)
	p.From, p.Row = p.draws, 0
	// The kernel's field leaves out c_0.
	total := sample{freeEnergy: p.degrees[0] - p.model.MeanDegree()/2}
	for group, size := range p.model.Sizes {
		sum, share := p.renew(group, measure), size/float64(p.size)
		total.overlap += share * sum.overlap
		total.marginalOverlap += share * sum.marginalOverlap
		total.freeEnergy += share * sum.freeEnergy
		for a := range p.shares {
			p.shares[a] += share * p.Counts[a].Drain()
		}
	}
	if !measure {
		total.freeEnergy = math.NaN()
	}
	return total
}

// weigh writes each member's marginal to its slot, and works out its t_a = Σ_b c_ab μ_b γ_b/m_b.
func (p *population) weigh() {
	tilted := make([][]float64, p.Q)
	for a, row := range p.model.Affinity {
		tilted[a] = floats.MulTo(make([]float64, p.Q), row, p.model.Sizes)
		floats.Div(tilted[a], p.shares)
	}
	p.unit = p.SetAffinity(tilted)

	// With every term at 1, there is nothing for Emit to divide out.
	for a := range p.Q {
		p.Terms[a].Fill(1)
	}
	p.From, p.Source, p.Rows = p.places, p.members, 1
	for block := range p.places {
		p.Block, p.Row = block, block
		p.Emit()
	}
	for block := range p.places {
		p.Row = block
		p.Absorb()
		for a := range p.Q {
			p.weights[a*len(p.places)+block] = p.Terms[a]
		}
	}
}

// fillPool draws the messages that reach group a, by systematic resampling: the members' weights
// are laid end to end, and read at equal steps.
func (p *population) fillPool(a int) {
	var total float64 // of the weights, each member counting as the size of its group
	for b, share := range p.shares {
		total += float64(p.ScaledAffinity(a, b)) * share
	}
	clear(p.picks)
	position := p.uniform()
	for group, size := range p.model.Sizes {
		scale := size / total
		for block := group * p.blocks; block < (group+1)*p.blocks; block++ {
			for lane, weight := range &p.weights[a*len(p.places)+block] {
				p.picks[min(int(position), p.size)] = uint32(block*kernel.Lanes + lane + 1)
				position += scale * float64(weight)
			}
		}
	}
	// A member that spans several steps has marked only the first.
	var slot uint32
	pool, width := p.pools[a][p.Width:], p.Width
	for i, pick := range p.picks[:p.size] {
		if slot = max(slot, pick); width == 1 {
			pool[i] = p.members[slot]
		} else {
			copy(pool[i*width:][:width], p.members[int(slot)*width:])
		}
	}
}

// renew replaces one group's members, and returns their sums. A block's nodes share a degree, and
// each block takes it from its own slice of the distribution.
func (p *population) renew(group int, measure bool) (sum sample) {
	p.Source = p.pools[group]
	var edges int
	for i := range p.blocks {
		degree, _ := slices.BinarySearch(p.cumulative[group], (float64(i)+p.uniform())/float64(p.blocks))
		p.Block, p.Rows = group*p.blocks+i, degree
		p.drawNeighbors()
		p.Absorb()
		p.Settle()
		p.score(&sum)
		if measure {
			p.Pair()
			sum.freeEnergy -= logProduct(&p.Norm, &p.Scale)
			edges += degree * kernel.Lanes
		}
	}
	if c := p.degrees[group]; measure && c > 0 {
		sum.freeEnergy -= (logProduct(&p.EdgeMantissa, &p.EdgeExponent) + float64(edges)*math.Log(p.unit)) / 2
		// An edge adds about −½ ln c_a, so taking out the excess of edges takes out most of the noise.
		sum.freeEnergy += (float64(edges) - c*float64(p.size)) * math.Log(c) / 2
		p.EdgeMantissa.Fill(1)
		p.EdgeExponent = kernel.Ints{}
	}
	return sum
}

func (p *population) drawNeighbors() {
	mask := uint32(p.size - 1)
	for k := range p.draws[:p.Rows] {
		row := &p.draws[k]
		for lane := 0; lane < kernel.Lanes; lane += 4 {
			x, four := p.random.Uint64(), (*[4]uint32)(row[lane:])
			four[0], four[1], four[2], four[3] = uint32(x)&mask+1, uint32(x>>16)&mask+1, uint32(x>>32)&mask+1, uint32(x>>48)&mask+1
		}
	}
}

// score adds max_a μ_a and Σ_a μ_a², which have the overlaps' means and less variance.
func (p *population) score(sum *sample) {
	var confidence, purity float32
	marginals := p.BlockMarginals()
	for lane := range kernel.Lanes {
		var largest uint32 // a probability's bits order as it does
		var squares float32
		for a := range marginals {
			x := marginals[a][lane]
			largest, squares = max(largest, math.Float32bits(x)), squares+x*x
		}
		confidence, purity = confidence+math.Float32frombits(largest), purity+squares
	}
	sum.overlap += float64(confidence)
	sum.marginalOverlap += float64(purity)
}

func logProduct(mantissas *kernel.Vector, exponents *kernel.Ints) float64 {
	mantissa, exponent := kernel.Product(mantissas, exponents)
	return math.Log(mantissa) + math.Ln2*float64(exponent)
}
