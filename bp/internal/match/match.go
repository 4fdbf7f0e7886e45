// Package match solves the assignment problem.
package match

import (
	"math"
	"slices"
)

// Best pairs rows with distinct columns so that the sum of gain[row][column] is largest, and returns
// each row's column. If there are more rows than columns, those left over get −1. It is the
// Hungarian method by shortest augmenting paths, and takes O(rows² · max(rows, columns)) time.
func Best(gain [][]float64) []int {
	rows := len(gain)
	if rows == 0 {
		return nil
	}
	real, columns := len(gain[0]), max(len(gain[0]), rows)
	cost := func(row, column int) float64 {
		if column >= real {
			return 0
		}
		return -gain[row][column]
	}

	// The extra column at the end holds the row that is being added.
	owner := slices.Repeat([]int{-1}, columns+1)
	rowPrice, columnPrice := make([]float64, rows), make([]float64, columns+1)
	previous := make([]int, columns)
	for row := range rows {
		distance := slices.Repeat([]float64{math.Inf(1)}, columns)
		reached := make([]bool, columns+1)
		column := columns
		for owner[column] = row; owner[column] >= 0; {
			reached[column] = true
			from, nearest := owner[column], -1
			for c := range columns {
				if reached[c] {
					continue
				}
				if d := cost(from, c) - rowPrice[from] - columnPrice[c]; d < distance[c] {
					distance[c], previous[c] = d, column
				}
				if nearest < 0 || distance[c] < distance[nearest] {
					nearest = c
				}
			}
			step := distance[nearest]
			for c := range owner {
				if reached[c] {
					rowPrice[owner[c]] += step
					columnPrice[c] -= step
				} else {
					distance[c] -= step
				}
			}
			column = nearest
		}
		for ; column != columns; column = previous[column] {
			owner[column] = owner[previous[column]]
		}
	}

	matching := slices.Repeat([]int{-1}, rows)
	for column, row := range owner[:real] {
		if row >= 0 {
			matching[row] = column
		}
	}
	return matching
}
