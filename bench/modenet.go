package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cavity/cavity/sbm"
)

var modenetFreeEnergy = regexp.MustCompile(`(?m)^f=(\S+)`)

// runModenet runs a MODE-NET command on the input, and returns its time and its free energy.
func (b *bench) runModenet(command string, in input, seed int, arguments ...any) (seconds, freeEnergy float64) {
	if b.modenet == "" {
		return math.NaN(), math.NaN()
	}
	arguments = append([]any{command, "-l", in.gml, "-q", in.Model.Q(), "-D", seed + 1}, arguments...)
	if in.DegreeCorrected {
		arguments = append(arguments, "-d", 1)
	}
	o := execute(nil, b.modenet, arguments...)
	found := modenetFreeEnergy.FindAllSubmatch(o.stdout, -1)
	freeEnergy, err := strconv.ParseFloat(string(found[len(found)-1][1]), 64)
	if err != nil {
		freeEnergy = math.NaN() // it prints -nan
	}
	return o.seconds, freeEnergy
}

// modenetModel passes the model in a file, since an argument past 1,024 bytes crashes MODE-NET.
func (b *bench) modenetModel(m sbm.Model) []any {
	list := func(values []float64) string { return strings.Trim(fmt.Sprint(values), "[]") }
	text := fmt.Appendf(nil, "pa_begin %s pa_end\ncab_begin %s cab_end\n", list(m.Sizes), list(slices.Concat(m.Affinity...)))
	check(os.WriteFile(b.path("model.cab"), text, 0o600))
	return []any{"-L", b.path("model.cab")}
}

// modenetUpdate returns the nanoseconds of one message update, from two runs of different lengths.
// An iteration updates n nodes drawn with replacement, and so as many messages as a sweep.
func (b *bench) modenetUpdate(in input) float64 {
	iterations := max(8, 160_000_000/(in.edges*in.Model.Q()*max(in.Model.Q(), 4)))
	run := func(iterations int) float64 {
		seconds, _ := b.runModenet("infer", in, 0, append(b.modenetModel(in.Model), "-e", -1000, "-t", iterations)...)
		return seconds
	}
	return median(3, func(int) float64 { return (run(1+iterations) - run(1)) * 1e9 / float64(iterations*2*in.edges) })
}
