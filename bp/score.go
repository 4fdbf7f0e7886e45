package bp

import (
	"cmp"
	"math"
	"slices"

	"github.com/cavity/cavity/bp/internal/match"
)

// Scores compare a result with the true groups. No overlap is rescaled: guessing the largest group
// scores its size.
type Scores struct {
	// Overlap is the fraction of nodes whose most probable group is the true one, and
	// MarginalOverlap the mean probability of the true group, each under its best matching of the
	// labels. RawOverlap takes the labels as they are.
	Overlap, MarginalOverlap, RawOverlap float64
	// NMI is the mutual information of the true and the most probable groups, over the mean of
	// their entropies.
	NMI float64
	// Confidence is the mean of max_a μ_a, and Purity the mean of Σ_a μ_a². Under the true model
	// they equal Overlap and MarginalOverlap up to sampling error; a gap means that the marginals
	// are not to be trusted.
	Confidence, Purity float64
	// Matching gives the true label of each inferred group, or −1 if it has none.
	Matching []int
	// Confusion counts at [s][a] the nodes of true group s whose most probable group is a, with the
	// inferred groups reordered so that matched ones come first, in their labels' order. With as
	// many labels as groups, the correct nodes are on the diagonal.
	Confusion [][]int
}

// Score compares a result with each node's true group. Labels count from 0, and need not be as
// many as the groups. Nodes marked −1 are left out, and if all are, the scores that need
// labels are NaN and the others are over every node. It panics unless there is one label for each node.
func Score(result *Result, planted []int32) Scores {
	if len(planted) != result.Model.N {
		panic("bp: Score needs one label for each node")
	}
	q := result.Model.Q()
	highest := int(slices.Max(planted))
	labels, labeled := max(highest+1, 1), highest >= 0
	hard, soft := matrix(q, labels), matrix(q, labels)
	var scores Scores
	var n float64
	for node, label := range planted {
		if label < 0 && labeled {
			continue
		}
		marginal := result.Marginal(node)
		var purity float32
		for _, p := range marginal {
			purity += p * p
		}
		group := mostProbable(marginal)
		scores.Confidence += float64(marginal[group])
		scores.Purity += float64(purity)
		if labeled {
			for a, p := range marginal {
				soft[a][label] += float64(p)
			}
			hard[group][label]++
			n++
		}
	}

	// Groups that are nowhere the most probable tie, and their probabilities break the tie.
	gain := matrix(q, labels)
	for a := range gain {
		for label := range gain[a] {
			gain[a][label] = hard[a][label] + soft[a][label]/(2*n+1)
		}
		if a < labels {
			scores.RawOverlap += hard[a][a]
		}
	}
	scores.Matching = match.Best(gain)
	scores.Overlap = matchedSum(hard, scores.Matching) / n
	scores.MarginalOverlap = matchedSum(soft, match.Best(soft)) / n
	scores.RawOverlap /= n
	scores.Confidence /= cmp.Or(n, float64(len(planted)))
	scores.Purity /= cmp.Or(n, float64(len(planted)))
	scores.NMI = normalizedMutualInformation(hard, n)
	scores.Confusion = confusion(hard, scores.Matching)
	return scores
}

func matchedSum(table [][]float64, matching []int) float64 {
	var sum float64
	for a, label := range matching {
		if label >= 0 {
			sum += table[a][label]
		}
	}
	return sum
}

func confusion(counts [][]float64, matching []int) [][]int {
	places := make([]float64, len(matching))
	for a, label := range matching {
		if places[a] = float64(label); label < 0 {
			places[a] = math.Inf(1)
		}
	}
	order := ranking(places)
	table := make([][]int, len(counts[0]))
	for label := range table {
		table[label] = make([]int, len(order))
		for column, a := range order {
			table[label][column] = int(counts[a][label])
		}
	}
	return table
}

func normalizedMutualInformation(counts [][]float64, n float64) float64 {
	if n == 0 {
		return math.NaN()
	}
	entropy := func(counts []float64) (h float64) {
		for _, count := range counts {
			if count > 0 {
				h -= count / n * math.Log(count/n)
			}
		}
		return h
	}
	groups, labels := make([]float64, len(counts)), make([]float64, len(counts[0]))
	var joint float64
	for a, row := range counts {
		joint += entropy(row)
		for label, count := range row {
			groups[a] += count
			labels[label] += count
		}
	}
	apart := entropy(groups) + entropy(labels)
	if apart == 0 {
		return 1
	}
	return min(max(2*(apart-joint)/apart, 0), 1)
}
