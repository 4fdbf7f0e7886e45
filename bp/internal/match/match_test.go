package match

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"
)

func TestBestEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "columns")
		entry := rapid.Map(rapid.IntRange(-9, 9), func(x int) float64 { return float64(x) })
		gain := rapid.SliceOfN(rapid.SliceOfN(entry, columns, columns), rows, rows).Draw(t, "gain")
		sum := func(matching []int) (total float64) {
			for row, column := range matching[:rows] {
				if column >= 0 && column < columns {
					total += gain[row][column]
				}
			}
			return total
		}
		want := math.Inf(-1)
		for _, matching := range combin.Permutations(max(rows, columns), max(rows, columns)) {
			want = max(want, sum(matching))
		}

		matching, used := Best(gain), map[int]bool{}
		for _, column := range matching {
			used[column] = true
		}
		delete(used, -1)
		if sum(matching) != want || len(used) != min(rows, columns) {
			t.Fatalf("matching %v gains %g, want %g", matching, sum(matching), want)
		}
	})
}
