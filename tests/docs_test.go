package tests

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func pages() []string {
	return append(must(filepath.Glob("../*.md")), must(filepath.Glob("../docs/*.md"))...)
}

// A page's sh blocks run in order, in one shell and one empty directory. Its shell blocks are only shown.
func TestTheDocsCommandsRun(t *testing.T) {
	blocks := regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```$")
	for _, page := range pages() {
		var script strings.Builder
		for _, block := range blocks.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			script.WriteString(block[1])
		}
		if script.Len() == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			shell := exec.CommandContext(ctx, "bash", "-euxo", "pipefail", "-c", script.String())
			shell.Dir, shell.Env, shell.WaitDelay = s.dir, s.env, time.Second
			shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if output, err := shell.CombinedOutput(); err != nil {
				_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // what it left in the background
				t.Errorf("%v\n%s", err, tail(string(output)))
			}
		})
	}
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	code, links := regexp.MustCompile("(?s)```.*?```|`[^`]*`"), regexp.MustCompile(`\]\(([^) ]+)`)
	for _, page := range pages() {
		for _, link := range links.FindAllStringSubmatch(code.ReplaceAllString(string(must(os.ReadFile(page))), ""), -1) {
			if target := must(url.Parse(link[1])); target.Scheme == "" {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), target.Path)); err != nil {
					t.Errorf("%s: %v", page, err)
				}
			}
		}
	}
}

// Commands that are only shown cannot be run, but they can at least exist and take the flags shown.
func TestTheDocsShowOnlyRealFlags(t *testing.T) {
	blocks := regexp.MustCompile("(?ms)^ *```shell\n(.*?)^ *```$")
	calls, flags := regexp.MustCompile(`(?m)(?:^|[|&(] *)cavity ([a-z]+)([^|&#)\n]*)`), regexp.MustCompile(` --[a-z-]+`)
	s := newSite(t)
	for _, page := range pages() {
		for _, block := range blocks.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			for _, call := range calls.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", " "), -1) {
				help := s.run(call[1], "--help")
				for _, flag := range flags.FindAllString(call[2], -1) {
					if !strings.Contains(help, flag+" ") {
						t.Errorf("%s: cavity %s has no%s", page, call[1], flag)
					}
				}
			}
		}
	}
}
