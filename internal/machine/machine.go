// Package machine says what this process has to work with.
package machine

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server/sysmem"
)

// Memory returns the bytes of the machine's memory, or of the container's if that has a limit.
func Memory() int64 {
	total := sysmem.Memory()
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // absent or "max" where there is no limit
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		return min(total, limit)
	}
	return total
}

// ProcessName tells this process from all others that may share its servers.
func ProcessName() string {
	host, _ := os.Hostname() // the id alone still serves on one machine
	return fmt.Sprintf("%s-%d", host, os.Getpid())
}

// ballast is never touched, so it takes no memory itself.
var ballast []byte

// RaiseHeapFloor lets about 128 MiB of garbage gather before it is collected. A service keeps little
// and allocates megabytes for each graph, so it would otherwise collect, return memory to the system
// and fault it in again for every one.
func RaiseHeapFloor() {
	if ballast == nil {
		ballast = make([]byte, min(128<<20, Memory()/16))
	}
}
