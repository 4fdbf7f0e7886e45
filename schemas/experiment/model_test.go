package experiment

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cavity/cavity/sbm"
)

func readModelText(t *testing.T, text string) (ModelFile, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadModel(path)
}

func TestModelFileRoundTrip(t *testing.T) {
	for _, want := range []ModelFile{
		{Model: sbm.Model{N: 34, Sizes: []float64{1.0 / 3, 2.0 / 3}, Affinity: [][]float64{{1e-30, 0.1 + 1e-17}, {0.1, 4e21}}}, DegreeCorrected: true},
		{Model: sbm.Model{Sizes: []float64{1}, Affinity: [][]float64{{3}}}},
	} {
		var text bytes.Buffer
		if err := WriteModel(&text, want); err != nil {
			t.Fatal(err)
		}
		if got, err := readModelText(t, text.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, %v", &text, got, err)
		}
	}
}

func TestModelFileInTheFamily(t *testing.T) {
	got, err := readModelText(t, "q: 2\nc: 3\nepsilon: coloring\n")
	if want := [][]float64{{0, 6}, {6, 0}}; err != nil || !reflect.DeepEqual(got.Model.Affinity, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := readModelText(t, "q: 2\nc: [3, 4]\nepsilon: 1\n"); err == nil || !strings.Contains(err.Error(), "one value for each key") {
		t.Errorf("a grid gives %v", err)
	}
}
