package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cavity/cavity"

// The program is the one that docs/library.md shows.
func TestAnotherModuleImportsTheSolverAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// Taking over the requirements keeps the go command off the network.
	s.write("go.mod", strings.Replace(string(must(os.ReadFile("../go.mod"))), module, "user", 1)+
		fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, must(filepath.Abs(".."))))
	s.write("go.sum", string(must(os.ReadFile("../go.sum"))))
	program := regexp.MustCompile("(?ms)^```go\n(package main\n.*?)^```$").FindSubmatch(must(os.ReadFile("../docs/library.md")))
	s.write("main.go", string(program[1]))
	s.write("theory.go", fmt.Sprintf("package main\nimport _ %q\n", module+"/bp/theory"))
	goTool := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = s.dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, output)
		}
		return string(output)
	}
	// The groups are far above the threshold, so the true model and the learned one both find them.
	if output := goTool("run", "."); !regexp.MustCompile(`\noverlap 0\.9.*\nq 3, overlap 0\.9\d+\n$`).MatchString(output) {
		t.Errorf("the program printed %q", output)
	}
	if linked := regexp.MustCompile(`(?i).*(nats|arrow|clickhouse|purego).*`).FindAllString(goTool("list", "-deps", "."), -1); linked != nil {
		t.Errorf("it links %v", linked)
	}
}

// Bash itself runs the completion script, as it does when Tab is pressed.
func TestShellCompletion(t *testing.T) {
	s := newSite(t)
	for line, want := range map[string]string{
		"cavity resu":           "results",
		"cavity run quick":      "quickstart",
		"cavity sql --click":    "--clickhouse",
		"cavity sql --format p": "parquet",
	} {
		// The script expects one function of the bash-completion package.
		shell := exec.CommandContext(t.Context(), "bash", "-c", `
			_get_comp_words_by_ref() { words=($COMP_LINE); cword=$((${#words[@]} - 1)); cur=${words[cword]}; }
			source <(cavity completion bash)
			__start_cavity 2>/dev/null
			echo "${COMPREPLY[@]}"`)
		shell.Dir, shell.Env = s.dir, slices.Concat(s.env, []string{"COMP_LINE=" + line})
		if got := strings.TrimSpace(string(must(shell.Output()))); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	s := newSite(t, "CAVITY_NATS=nats://u:hunter2@127.0.0.1:1", "CAVITY_CLICKHOUSE=clickhouse://u:hunter2@127.0.0.1:1")
	names := regexp.MustCompile(`(?m)^([a-z]+)\t`).FindAllStringSubmatch(s.run("__complete", ""), -1)
	if len(names) < 10 {
		t.Fatalf("found only %v", names)
	}
	for _, name := range names {
		help := s.run(name[1], "--help")
		if !strings.Contains(help, "Examples:") && name[1] != "help" && name[1] != "completion" {
			t.Errorf("%s has no example", name[1])
		}
		if strings.Contains(help, "hunter2") {
			t.Errorf("the help of %s shows a password", name[1])
		}
	}
}
