package kernel

// Tier is the kernel for one instruction set.
type Tier struct {
	Name string
	// general serves any q, and unrolled[q] serves one q faster.
	general  routines
	unrolled map[int]routines
}

// routines work on `lanes` lanes a call, starting at the one that they are given.
type routines struct {
	lanes                      int
	absorb, settle, emit, pair func(f *Frame, lane int)
}

// Tiers lists the tiers that this processor can run, the fastest first.
func Tiers() []*Tier {
	return append(vectorTiers(), &Tier{Name: "portable", general: routines{Lanes, absorb, settle, emit, pair}})
}

func (t *Tier) routinesFor(q int) routines {
	if r, ok := t.unrolled[q]; ok {
		return r
	}
	return t.general
}

func (f *Frame) call(routine func(*Frame, int)) {
	for lane := 0; lane < Lanes; lane += f.lanes {
		routine(f, lane)
	}
}

// Absorb reads the block's incoming messages, and multiplies their terms together.
func (f *Frame) Absorb() { f.call(f.absorb) }

// Settle turns Absorb's products into the block's new marginals.
func (f *Frame) Settle() { f.call(f.settle) }

// Emit writes the block's outgoing messages: each is the marginal with one term divided out.
func (f *Frame) Emit() { f.call(f.emit) }

// Pair works out the two-node marginals of the block's edges, after Settle.
func (f *Frame) Pair() { f.call(f.pair) }
