package experiment

import (
	"fmt"
	"math"

	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/sbm"
)

// Point is one model of an experiment, with the graph file, if any, that it is applied to.
type Point struct {
	ID uint64
	// Family holds the paper's parameters. Under coloring, Epsilon is the value that it implies.
	// Outside the family, C is the mean degree, and Epsilon and Delta are NaN.
	sbm.Family
	// Sizes and Affinity are nil within the family, and for a file whose parameters are learned.
	Sizes    []float64
	Affinity [][]float64

	// File is the graph file's name as the experiment gives it, and Contents the Hash of its graph.
	File     string
	Contents uint64
}

// NewPoint returns the point of a member of the family, with its parameters rounded to 12 digits.
func NewPoint(f sbm.Family) (Point, error) {
	f.C, f.Epsilon, f.Delta = canonical(f.C), canonical(f.Epsilon), canonical(f.Delta)
	m, err := f.Model()
	if err != nil {
		return Point{}, err
	}
	if f.Coloring {
		f.Epsilon = canonical(-m.Affinity[0][1])
	}
	return Point{ID: PointID(m, f.Q, 0), Family: f}, m.Validate()
}

// ModelPoint returns the point of any model. One without sizes stands for q groups to be learned.
func ModelPoint(m sbm.Model, q int) Point {
	f := sbm.Family{N: m.N, Q: q, C: canonical(m.MeanDegree()), Epsilon: math.NaN(), Delta: math.NaN()}
	return Point{ID: PointID(m, q, 0), Family: f, Sizes: m.Sizes, Affinity: m.Affinity}
}

// InFamily reports whether Epsilon and Delta describe the point.
func (p Point) InFamily() bool { return !math.IsNaN(p.Delta) }

// Model returns the point's model, which has no sizes if they are to be learned from a file.
func (p Point) Model() sbm.Model {
	if p.InFamily() {
		m, _ := p.Family.Model() // NewPoint checked it
		return m
	}
	return sbm.Model{N: p.N, Sizes: p.Sizes, Affinity: p.Affinity}
}

// OnGraph returns the point that applies p's model to a given graph.
func (p Point) OnGraph(file string, contents uint64, g *graph.Graph) Point {
	p.File, p.Contents, p.N = file, contents, g.Nodes()
	if !p.InFamily() {
		p.C = canonical(2 * float64(g.Edges()) / float64(max(p.N, 1)))
	}
	p.ID = PointID(p.Model(), p.Q, contents)
	return p
}

// Edges returns about how many edges the point's graphs have.
func (p Point) Edges() int { return int(float64(p.N) * p.C / 2) }

// String describes the point for messages.
func (p Point) String() string {
	switch {
	case p.File != "":
		return fmt.Sprintf("%s, q = %d", p.File, p.Q)
	case p.Coloring:
		return fmt.Sprintf("n = %d, q = %d, c = %g, coloring, delta = %g", p.N, p.Q, p.C, p.Delta)
	case p.InFamily():
		return fmt.Sprintf("n = %d, q = %d, c = %g, epsilon = %g, delta = %g", p.N, p.Q, p.C, p.Epsilon, p.Delta)
	}
	return fmt.Sprintf("n = %d, q = %d, c = %g", p.N, p.Q, p.C)
}
