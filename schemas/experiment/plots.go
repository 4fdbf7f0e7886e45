package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// PlotKind says how a panel is drawn.
type PlotKind string

// The kinds of panel.
const (
	Curves  PlotKind = "curves"  // a quantity against a parameter, with error bands
	Heatmap PlotKind = "heatmap" // a quantity over the plane of two parameters
	Phases  PlotKind = "phases"  // the transition lines in the plane of delta and c or epsilon
)

// Plot describes one panel of an experiment's figure.
type Plot struct {
	// Kind defaults to Heatmap if Color is set, and otherwise to Curves.
	Kind  PlotKind `yaml:"kind,omitempty" json:"kind,omitempty"`
	Title string   `yaml:"title,omitempty" json:"title,omitempty"`

	// X is a parameter. Y is a quantity for curves, and otherwise a second parameter.
	X string `yaml:"x" json:"x"`
	Y string `yaml:"y" json:"y"`
	// Color is the quantity of a heat map.
	Color string `yaml:"color,omitempty" json:"color,omitempty"`
	// By is the parameter that chooses a curve's color.
	By string `yaml:"by,omitempty" json:"by,omitempty"`
	// Where keeps the points at which each named parameter has one of the values.
	Where map[string]Choices `yaml:"where,omitempty" json:"where,omitempty"`

	// Log puts the quantity on a logarithmic scale.
	Log        bool      `yaml:"log,omitempty" json:"log,omitempty"`
	XRange     []float64 `yaml:"x_range,omitempty" json:"x_range,omitempty"`
	YRange     []float64 `yaml:"y_range,omitempty" json:"y_range,omitempty"`
	ColorRange []float64 `yaml:"color_range,omitempty" json:"color_range,omitempty"`

	// Theory draws the n = ∞ prediction beside each curve.
	Theory bool `yaml:"theory,omitempty" json:"theory,omitempty"`
	// Transitions draws the transitions that the stored runs show.
	Transitions bool `yaml:"transitions,omitempty" json:"transitions,omitempty"`
	// Threshold, unless false, marks the Kesten–Stigum threshold of equal groups.
	Threshold *bool  `yaml:"threshold,omitempty" json:"threshold,omitempty"`
	Marks     []Mark `yaml:"marks,omitempty" json:"marks,omitempty"`
}

// Mark is a labeled line across a panel, at either X or Y.
type Mark struct {
	X     *float64 `yaml:"x,omitempty" json:"x,omitempty"`
	Y     *float64 `yaml:"y,omitempty" json:"y,omitempty"`
	Label string   `yaml:"label,omitempty" json:"label,omitempty"`
}

// Choices are values of one parameter, as text. A file gives one value or a list.
type Choices []string

// UnmarshalYAML accepts a value or a list of values.
func (c *Choices) UnmarshalYAML(unmarshal func(any) error) error {
	var value any
	if err := unmarshal(&value); err != nil {
		return err
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	*c = nil
	for _, v := range values {
		*c = append(*c, fmt.Sprint(v))
	}
	return nil
}

// PlotAxes returns the parameters that are numbers, and so can be a heat map's axes.
func PlotAxes() []string { return []string{"epsilon", "c", "delta", "q", "n", "steps"} }

// PlotParameters returns the columns of the points view that tell its rows apart.
func PlotParameters() []string { return append(PlotAxes(), "init", "file") }

// PlotStarts returns the values of init, in the order of a legend.
func PlotStarts() []string { return []string{"random", "uniform", "prior", "planted", "learned"} }

// PlotQuantities returns the columns of the points view that a panel can show.
func PlotQuantities() []string {
	return []string{"overlap", "marginal_overlap", "raw_overlap", "nmi", "confidence", "purity", "free_energy", "sweeps", "converged"}
}

// ResolvedKind returns Kind, or its default.
func (p Plot) ResolvedKind() PlotKind {
	switch {
	case p.Kind != "":
		return p.Kind
	case p.Color != "":
		return Heatmap
	}
	return Curves
}

// Quantity returns what the panel measures, which for a phase diagram is nothing.
func (p Plot) Quantity() string {
	if p.ResolvedKind() == Curves {
		return p.Y
	}
	return p.Color
}

// Validate returns the first fault of the description, with the allowed values.
func (p Plot) Validate() error {
	checks := []error{p.validateAxes(), p.validateWhere(), p.validateScales()}
	for i, mark := range p.Marks {
		if (mark.X == nil) == (mark.Y == nil) {
			checks = append(checks, fmt.Errorf("marks[%d] needs either x or y", i))
		}
	}
	return cmp.Or(checks...)
}

func (p Plot) validateAxes() error {
	kind := p.ResolvedKind()
	switch {
	case kind != Curves && kind != Heatmap && kind != Phases:
		return fmt.Errorf("kind is %q: use curves, heatmap or phases", string(kind))
	case p.X != "" && (p.X == p.Y || p.X == p.By):
		return fmt.Errorf("%s is used twice: x, y and by must differ", p.X)
	case kind != Curves && (p.By != "" || p.Theory):
		return fmt.Errorf("by and theory are for curves, and this plot's kind is %s", kind)
	case kind != Heatmap && (p.Color != "" || p.ColorRange != nil):
		return fmt.Errorf("color and color_range are for a heatmap, and this plot's kind is %s", kind)
	case kind == Heatmap:
		return cmp.Or(oneOf("x", p.X, PlotAxes()), oneOf("y", p.Y, PlotAxes()), oneOf("color", p.Color, PlotQuantities()))
	case kind == Phases:
		return cmp.Or(oneOf("x", p.X, []string{"c", "epsilon"}), oneOf("y", p.Y, []string{"delta"}))
	}
	checks := []error{oneOf("x", p.X, PlotParameters()), oneOf("y", p.Y, PlotQuantities())}
	if p.By != "" {
		checks = append(checks, oneOf("by", p.By, PlotParameters()))
	}
	return cmp.Or(checks...)
}

func (p Plot) validateWhere() error {
	for _, name := range slices.Sorted(maps.Keys(p.Where)) {
		if err := oneOf("a key of where", name, PlotParameters()); err != nil {
			return err
		}
		if len(p.Where[name]) == 0 {
			return fmt.Errorf("where.%s is empty: give a value or a list", name)
		}
		for _, value := range p.Where[name] {
			if err := oneOf("where.init", value, PlotStarts()); err != nil && name == "init" {
				return err
			}
			if _, err := strconv.ParseFloat(value, 64); err != nil && slices.Contains(PlotAxes(), name) {
				return fmt.Errorf("where.%s is %q: it must be a number or a list of numbers", name, value)
			}
		}
	}
	return nil
}

func (p Plot) validateScales() error {
	if p.Log && (p.Quantity() == "" || p.Quantity() == "free_energy") {
		return errors.New("log needs a quantity that is never negative, such as sweeps")
	}
	check := func(key string, bounds []float64, log bool) error {
		switch {
		case bounds == nil:
			return nil
		case len(bounds) != 2 || !(bounds[0] < bounds[1]) || math.IsInf(bounds[1]-bounds[0], 0):
			return fmt.Errorf("%s is %v: give two numbers, the lower first, such as [0, 1]", key, bounds)
		case log && bounds[0] <= 0:
			return fmt.Errorf("%s starts at %g: a log scale must start above 0", key, bounds[0])
		}
		return nil
	}
	return cmp.Or(
		check("x_range", p.XRange, false),
		check("y_range", p.YRange, p.Log && p.ResolvedKind() == Curves),
		check("color_range", p.ColorRange, p.Log),
	)
}

func oneOf(key, value string, allowed []string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q: use one of %s", key, value, strings.Join(allowed, ", "))
}
