package experiment

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/cavity/cavity/sbm"
)

// ModelFile is the content of a model file: an experiment's model block, with one value for each key.
type ModelFile struct {
	// Model has passed ValidateGroups. Its N is 0 if the file leaves n out.
	Model           sbm.Model
	DegreeCorrected bool
}

// ReadModel reads a model file, in either form. An error names the line at fault.
func ReadModel(path string) (ModelFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return ModelFile{}, err
	}
	defer file.Close()
	text, err := ReadText(path, file)
	if err != nil {
		return ModelFile{}, err
	}
	var g Grid
	r := newReader(path)
	if err := r.document(text, r.grid(&g)); err != nil {
		return ModelFile{}, err
	}
	m, err := g.single()
	if err != nil {
		return ModelFile{}, r.blame(subject(err), err)
	}
	return ModelFile{m, g.DegreeCorrected}, nil
}

// single returns the grid's one model. It does not check that graphs can be drawn from it, since a
// model learned from a small dense network need not allow that.
func (g Grid) single() (sbm.Model, error) {
	if err := g.checkKeys(); err != nil {
		return sbm.Model{}, err
	}
	if g.size() > 1 {
		return sbm.Model{}, errors.New("a model file takes one value for each key: lists and ranges are for experiments")
	}
	var first int
	m := sbm.Model{N: pick(g.N, &first), Sizes: g.Sizes, Affinity: g.Affinity}
	if g.isExplicit() {
		return m, m.ValidateGroups()
	}
	return sbm.Family{
		N: m.N, Q: g.Q[0], C: g.C[0], Epsilon: pick(g.Epsilon, &first), Delta: pick(g.Delta, &first), Coloring: g.Coloring,
	}.Model()
}

// WriteModel writes a file from which ReadModel gets exactly the same model.
func WriteModel(w io.Writer, file ModelFile) error {
	list := func(values []float64) string {
		texts := make([]string, len(values))
		for i, x := range values {
			texts[i] = strconv.FormatFloat(x, 'g', -1, 64)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	}
	var text []byte
	if file.Model.N > 0 {
		text = fmt.Appendf(text, "n: %d\n", file.Model.N)
	}
	text = fmt.Appendf(text, "sizes: %s\naffinity:\n", list(file.Model.Sizes))
	for _, row := range file.Model.Affinity {
		text = fmt.Appendf(text, "  - %s\n", list(row))
	}
	if file.DegreeCorrected {
		text = append(text, "degree_corrected: true\n"...)
	}
	_, err := w.Write(text)
	return err
}
