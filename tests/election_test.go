package tests

import (
	"strings"
	"testing"

	"github.com/cavity/cavity/schemas"
)

// A cluster drops the requests for a queue that has no leader: a new one, or one whose node is lost.
func TestCommandsWaitOutAnElection(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 3)
	together := func(commands ...string) {
		t.Helper()
		var started []*process
		for _, command := range commands {
			started = append(started, c.start(strings.Fields(command)...))
		}
		for i, p := range started {
			if code := p.wait(); code != 0 {
				t.Fatalf("cavity %s exited with %d", commands[i], code)
			}
		}
	}
	const submit = "submit quickstart --set name="
	together(submit+"cancelled", submit+"deleted", submit+"kept", "status")
	c.leader(schemas.Jobs).kill()
	together(submit+"new", "cancel cancelled", "delete deleted", "status")

	const want = "experiment,state\ncancelled,cancelled\nkept,waiting\nnew,waiting\n"
	if got := c.run("sql", "--format=csv", "select experiment, state from experiments order by experiment"); got != want {
		t.Errorf("the experiments are\n%swant\n%s", got, want)
	}
}
