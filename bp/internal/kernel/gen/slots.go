package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file moves messages between their slots and the lanes. Plain loads and stores with a
// transpose are quicker than the gather and scatter instructions.

// slot addresses the slot that a lane names.
func (r *routine) slot(base reg.Register, slots operand.Mem, lane int) operand.Mem {
	index := r.GP64()
	r.MOVL(slots.Offset(4*lane), index.As32())
	switch r.q {
	case 0:
		r.IMULQ(r.field("Width"), index)
	case 2:
	default:
		r.SHLQ(operand.U8(2), index)
	}
	return operand.Mem{Base: base, Index: index, Scale: 4}
}

// gather reads the odds of groups 1 to q−1.
func (r *routine) gather(slots operand.Mem, odds belief) {
	base := r.scalar("Source")
	if r.q == 2 {
		v := r.vector()
		for i := range r.lanes / 4 {
			quad := r.XMM()
			r.VMOVSS(r.slot(base, slots, 4*i), quad)
			for j := 1; j < 4; j++ {
				r.VINSERTPS(operand.U8(uint8(j<<4)), r.slot(base, slots, 4*i+j), quad, quad)
			}
			r.insertQuad(v, i, quad)
		}
		odds.set(group{constant: 1}, v)
		return
	}
	r.eachTile(1, tile, func(a group, count int) {
		var pieces [4]reg.VecVirtual
		for j := range pieces {
			pieces[j] = r.vector()
			for i := range r.lanes / 4 {
				r.insertQuad(pieces[j], i, r.slot(base, slots, 4*i+j))
			}
		}
		columns := r.transpose(pieces)
		for j := range count {
			odds.set(a.plus(j), columns[j])
		}
		r.ADDQ(operand.U8(16), base)
	})
}

// scatter writes the odds of groups 1 to q−1.
func (r *routine) scatter(slots operand.Mem, odds belief) {
	base := r.scalar("Target")
	if r.q == 2 {
		for i := range r.lanes / 4 {
			quad := r.XMM()
			r.extractQuad(odds.get(group{constant: 1}), i, quad)
			r.VMOVSS(quad, r.slot(base, slots, 4*i))
			for j := 1; j < 4; j++ {
				r.VEXTRACTPS(operand.U8(uint8(j)), quad, r.slot(base, slots, 4*i+j))
			}
		}
		return
	}
	r.eachTile(1, tile, func(a group, count int) {
		var columns [4]reg.VecVirtual
		for j := range columns {
			columns[j] = odds.get(a.plus(min(j, count-1)))
		}
		for j, piece := range r.transpose(columns) {
			for i := range r.lanes / 4 {
				r.extractQuad(piece, i, r.slot(base, slots, 4*i+j))
			}
		}
		r.ADDQ(operand.U8(16), base)
	})
}

// prefetch asks for the slots of a later row, and for a row later still.
func (r *routine) prefetch(slots operand.Mem) {
	r.CMPB(r.field("Prefetch"), operand.U8(0))
	r.unless(r.JE, func() {
		r.stream(slots)
		base := r.scalar("Source")
		touch := func() {
			for lane := range r.lanes {
				r.PREFETCHT0(r.slot(base, slots.Offset(ahead*vectorBytes), lane))
			}
		}
		if r.unrolled() {
			touch()
			return
		}
		r.eachTile(1, vectorBytes/4, func(group, int) {
			touch()
			r.ADDQ(operand.U8(vectorBytes), base)
		})
		// A slot whose size is no power of two can reach into one more cache line.
		width, below := r.scalar("Width"), r.GP64()
		r.LEAQ(operand.Mem{Base: width, Disp: -1}, below)
		r.TESTQ(width, below)
		r.unless(r.JZ, func() {
			r.MOVQ(r.field("Source"), base)
			r.LEAQ(operand.Mem{Base: base, Index: below, Scale: 4}, base)
			touch()
		})
	})
}

// stream asks for a later part of an array that a sweep reads in order. The processor does not
// see such arrays among the scattered slots.
func (r *routine) stream(m operand.Mem) {
	const vectors = 4 * ahead
	r.PREFETCHT0(m.Offset(vectors * vectorBytes))
}
