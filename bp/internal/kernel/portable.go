package kernel

import "math"

// absorb computes t_a = Σ_b c_ab μ_b for each incoming message, and Π_k t_a for each node.
func absorb(f *Frame, _ int) {
	for a := range f.Q {
		f.Mantissas[a].Fill(1)
		f.Exponents[a] = Ints{}
	}
	for k := range f.Rows {
		slots := &f.From[f.Row+k]
		messages, terms := f.Messages[k*f.Stride:][:f.Q], f.Terms[k*f.Stride:][:f.Q]
		gather(f, slots, messages)
		if f.Memory != nil {
			damp(messages, f.Memory[(f.Row+k)*f.Q:][:f.Q], f.Damping)
		}
		multiply(f, messages, terms)
		for lane, slot := range slots {
			if slot == 0 {
				for a := range terms {
					terms[a][lane] = 1
				}
			}
		}
		split := k%factorsPerSplit == factorsPerSplit-1 || k == f.Rows-1
		for a := range terms {
			accumulate(&f.Mantissas[a], &f.Exponents[a], &terms[a], split)
		}
	}
}

// gather reads a row's odds, and normalizes them.
func gather(f *Frame, slots *Slots, messages []Vector) {
	var total Vector
	total.Fill(1)
	width := uint(f.Width)
	for a := 1; a < len(messages); a++ {
		odds, message := f.Source[a-1:], &messages[a]
		for lane, slot := range slots {
			x := odds[uint(slot)*width]
			message[lane] = x
			total[lane] += x
		}
	}
	first := &messages[0]
	for lane := range Lanes {
		first[lane] = 1 / total[lane]
	}
	for a := 1; a < len(messages); a++ {
		message := &messages[a]
		for lane := range Lanes {
			message[lane] *= first[lane]
		}
	}
}

func damp(messages, memory []Vector, damping float32) {
	for a := range messages {
		message, old := &messages[a], &memory[a]
		for lane := range Lanes {
			message[lane] = (1-damping)*message[lane] + damping*old[lane]
		}
		*old = *message
	}
}

// multiply sets terms[a] = Σ_b c_ab messages[b]. Eight lanes' sums fit in registers.
func multiply(f *Frame, messages, terms []Vector) {
	for a := range terms {
		affinity := f.Affinity[a/tile*f.Q*tile+a%tile:]
		for lane := 0; lane < Lanes; lane += 8 {
			var t0, t1, t2, t3, t4, t5, t6, t7 float32
			for b := range messages {
				c, m := affinity[b*tile], (*[8]float32)(messages[b][lane:])
				t0, t1, t2, t3 = t0+c*m[0], t1+c*m[1], t2+c*m[2], t3+c*m[3]
				t4, t5, t6, t7 = t4+c*m[4], t5+c*m[5], t6+c*m[6], t7+c*m[7]
			}
			t := (*[8]float32)(terms[a][lane:])
			t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7] = t0, t1, t2, t3, t4, t5, t6, t7
		}
	}
}

// accumulate multiplies a product by term, and if asked moves the mantissa back into [1, 2).
func accumulate(mantissa *Vector, exponent *Ints, term *Vector, split bool) {
	if !split {
		for lane := range Lanes {
			mantissa[lane] *= term[lane]
		}
		return
	}
	for lane := range Lanes {
		bits := math.Float32bits(mantissa[lane] * term[lane])
		shift := bits>>float32Mantissas - float32Bias
		exponent[lane] += int32(shift)
		mantissa[lane] = math.Float32frombits(bits - shift<<float32Mantissas)
	}
}

// settle computes μ_a = γ_a e^(−θh_a) Π_k t_a / Z_i.
func settle(f *Frame, _ int) {
	marginals := f.BlockMarginals()
	for lane, degree := range &f.Degrees[f.Block] {
		theta := f.ThetaBase + f.ThetaSlope*float32(degree)
		scale := int32(math.MinInt32)
		for a, prior := range f.Priors[:f.Q] {
			power := prior.LogSize - theta*prior.Field
			whole := float32(math.RoundToEven(float64(power)))
			f.Mantissas[a][lane] *= exp2(power - whole)
			f.Exponents[a][lane] += int32(whole)
			scale = max(scale, f.Exponents[a][lane])
		}
		var norm float32
		for a := range marginals {
			shift := max(f.Exponents[a][lane]-scale, exponentFloor)
			f.Mantissas[a][lane] *= math.Float32frombits(uint32(shift+float32Bias) << float32Mantissas)
			norm += f.Mantissas[a][lane]
		}
		f.Norm[lane], f.Scale[lane] = norm, scale
		for a := range marginals {
			marginal := f.Mantissas[a][lane] / norm
			if degree >= 0 {
				if change := float32(math.Abs(float64(marginal - marginals[a][lane]))); change > f.Change[lane] {
					f.Change[lane] = change
				}
				f.Counts[a][lane] += marginal
				f.Masses[a][lane] += theta * marginal
			}
			marginals[a][lane] = marginal
		}
	}
}

// exp2 returns 2^x to float32's precision, for |x| ≤ ½.
func exp2(x float32) float32 {
	x *= math.Ln2
	return 1 + x*(1+x*(1./2+x*(1./6+x*(1./24+x*(1./120+x*(1./720))))))
}

// emit writes the odds of μ_a^(i→j) ∝ μ_a^i / t_a^(j→i).
func emit(f *Frame, _ int) {
	marginals := f.BlockMarginals()
	odds := f.Mantissas[:f.Q]
	for a := 1; a < f.Q; a++ {
		for lane := range Lanes {
			odds[a][lane] = marginals[a][lane] / marginals[0][lane]
		}
	}
	width := uint(f.Width)
	for k := range f.Rows {
		slots, terms := &f.To[f.Row+k], f.Terms[k*f.Stride:][:f.Q]
		for a := 1; a < f.Q; a++ {
			target, node, first, term := f.Target[a-1:], &odds[a], &terms[0], &terms[a]
			for lane, slot := range slots {
				if slot != 0 {
					target[uint(slot)*width] = node[lane] * (first[lane] / term[lane])
				}
			}
		}
	}
}

// pair uses μ_ab^ij = c_ab (μ_a^i / t_a^(j→i)) μ_b^(j→i), which is already normalized.
func pair(f *Frame, _ int) {
	marginals := f.BlockMarginals()
	for k := range f.Rows {
		slots := &f.From[f.Row+k]
		var norm Vector
		for a := range marginals {
			cavity, term := &f.Cavities[k*f.Stride+a], &f.Terms[k*f.Stride+a]
			for lane, slot := range slots {
				cavity[lane] = float32(min(slot, 1)) * marginals[a][lane] / term[lane]
				norm[lane] += cavity[lane]
			}
			for b := range f.Q {
				sum, message := &f.Pairs[a*f.Stride+b], &f.Messages[k*f.Stride+b]
				for lane := range Lanes {
					sum[lane] += cavity[lane] * message[lane]
				}
			}
		}
		for lane, slot := range slots {
			if slot <= f.Finished {
				norm[lane] = 1
			}
		}
		accumulate(&f.EdgeMantissa, &f.EdgeExponent, &norm, true)
	}
}
