// Package experiments holds the built-in experiment files: a quick start, and the paper's figures.
package experiments

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cavity/cavity/schemas/experiment"
)

//go:embed *.yaml
var files embed.FS

// Names returns the names of the built-in experiments.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

// Load reads the built-in experiment of a name, or else the file at that path, with overrides of
// the form key.path=value.
func Load(name string, sets []string) (*experiment.Experiment, error) {
	var file fs.File
	var err error
	if slices.Contains(Names(), name) {
		name += ".yaml"
		file, err = files.Open(name)
	} else {
		file, err = os.Open(name)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: name an experiment file, or one of %s", err, strings.Join(Names(), ", "))
	}
	defer file.Close()
	text, err := experiment.ReadText(name, file)
	if err != nil {
		return nil, err
	}
	return experiment.Parse(experiment.Source{File: name, Text: text, Sets: sets})
}
