package figure

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot"

	"github.com/cavity/cavity/internal/chart"
	"github.com/cavity/cavity/internal/store"
	"github.com/cavity/cavity/schemas/experiment"
)

const (
	patterns      = 4  // the pairs of a marker and a stroke
	legendEntries = 12 // beyond this many colors, a color bar takes the legend's place
)

// drawCurves gives each value of one parameter a color, and each combination of the remaining ones
// a marker and a stroke.
func (d *Data) drawCurves(panel *chart.Panel, p experiment.Plot, rows []*store.Mean) {
	varying := Varying(rows, p.X)
	by := p.By
	if by == "" && len(varying) > 0 {
		by = varying[0]
	}
	others := slices.DeleteFunc(slices.Clone(varying), func(name string) bool { return name == by })
	position := placeOnX(panel, rows, p.X)
	if p.Log {
		chart.UseLog(&panel.Y)
	}
	panel.Add(chart.Gridlines{})
	addMarks(panel, p, rows)

	joined := isNumber(p.X)
	colors, variants := groupBy(rows, by), groupBy(rows, others...)
	palette := newPalette(panel, by, colors)
	unconverged := false
	for i, colored := range colors {
		for _, curve := range groupBy(colored.rows, others...) {
			pattern := slices.IndexFunc(variants, func(v group) bool { return v.label == curve.label })
			series := chart.Series{Style: patterned(palette[i], pattern, joined)}
			if len(others) == 0 {
				series.Shape = patterned(palette[i], i, joined).Shape // so that gray print tells them apart
			}
			for _, row := range curve.rows {
				point := chart.Point{X: position(row), Hollow: row.Graphs > 0 && row.Converged < 1}
				point.Y, point.YError = measure(row, p.Y)
				point.Hint = d.hint(row, p.Y, append([]string{p.X}, varying...))
				series.Points = append(series.Points, point)
				unconverged = unconverged || point.Hollow
			}
			slices.SortFunc(series.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
			series.Bars = !joined
			panel.Add(series)
			if entry := (chart.Entry{Label: colored.label, Style: series.Style}); len(others) == 0 && by != "" && panel.ColorBar == nil {
				panel.Key = append(panel.Key, entry)
			}
		}
		if len(others) > 0 && panel.ColorBar == nil {
			panel.Key = append(panel.Key, chart.Entry{Label: colored.label, Style: chart.Style{Color: palette[i], Line: chart.Solid}})
		}
	}
	for i := 0; len(others) > 0 && i < min(len(variants), legendEntries); i++ {
		panel.Key = append(panel.Key, chart.Entry{Label: variants[i].label, Style: patterned(chart.Muted, i, joined)})
	}
	if unconverged {
		panel.Key = append(panel.Key, Unconverged())
	}
	panel.Pad()
}

// Unconverged returns the legend's entry for hollow markers.
func Unconverged() chart.Entry {
	return chart.Entry{Label: "not converged", Style: chart.Style{Color: chart.Muted, Shape: chart.Circle, Hollow: true}}
}

func patterned(ink color.NRGBA, i int, joined bool) chart.Style {
	style := chart.Style{Color: ink, Shape: chart.Circle + chart.Shape(i%patterns)}
	if joined {
		style.Line = chart.Solid + chart.Line(i%patterns)
	}
	return style
}

// placeOnX sets up the horizontal axis, on which words stand at 0, 1, 2 and so on.
func placeOnX(panel *chart.Panel, rows []*store.Mean, name string) func(*store.Mean) float64 {
	if isNumber(name) {
		span(&panel.X, rows, name)
		return func(row *store.Mean) float64 { return parameter(row, name).number }
	}
	words := Values(rows, name)
	var ticks plot.ConstantTicks
	for i, word := range words {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: word.String()})
	}
	panel.X.Tick.Marker, panel.X.Min, panel.X.Max = ticks, -0.5, float64(len(words))-0.5
	return func(row *store.Mean) float64 { return float64(slices.Index(words, parameter(row, name))) }
}

// newPalette returns a color for each group: distinct hues for a few, and a ramp for many.
// Among runs of a fixed number of steps, those to convergence are black, as in the paper.
func newPalette(panel *chart.Panel, by string, groups []group) []color.NRGBA {
	var palette []color.NRGBA
	if by == "steps" && len(groups) > 0 && groups[0].rows[0].Steps == 0 {
		palette, groups = append(palette, chart.Ink), groups[1:]
	}
	if len(groups) > legendEntries && isNumber(by) {
		value := func(i int) float64 { return parameter(groups[i].rows[0], by).number }
		panel.ColorBar = &chart.Scale{Label: AxisLabel(by), Ramp: chart.Viridis, Min: value(0), Max: value(len(groups) - 1)}
	}
	for i, g := range groups {
		switch {
		case panel.ColorBar != nil:
			palette = append(palette, panel.ColorBar.Color(parameter(g.rows[0], by).number))
		case len(groups) > chart.Colors:
			palette = append(palette, chart.Viridis.At(0.1+0.8*float64(i)/float64(len(groups)-1)))
		default:
			palette = append(palette, chart.Color(i))
		}
	}
	return palette
}
