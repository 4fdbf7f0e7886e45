package tests

import (
	"os/exec"
	"strings"
	"testing"
)

func TestSQL(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const create = "create table notes (text String) engine MergeTree order by text"
	for query, want := range map[string]string{
		create:               "--write",
		"select * from runs": "nothing is stored yet",
		"select 1 +\n* from": "Syntax error",
	} {
		if _, err := s.try("sql", query); err == nil || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "\n") != 2 {
			t.Errorf("%s: got %v, want one line with %q", query, err, want)
		}
	}
	if output := s.run("sql", "--write", create) + s.run("sql", "--write", "insert into notes values ('=why? $1 @x')"); output != "" {
		t.Errorf("statements with no result printed %q", output)
	}
	fromEditor := exec.CommandContext(t.Context(), s.binary, "sql", "--format", "csv", "-")
	fromEditor.Dir, fromEditor.Env = s.dir, s.env
	fromEditor.Stdin = strings.NewReader("\uFEFF-- my notes\r\nselect text, -1.5 as x\r\nfrom notes;\r\n")
	if got := string(must(fromEditor.Output())); got != "text,x\n'=why? $1 @x,-1.5\n" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkSelectOne is the whole command, from cold servers.
func BenchmarkSelectOne(b *testing.B) {
	s := newSite(b)
	for b.Loop() {
		s.run("sql", "select 1")
	}
}
