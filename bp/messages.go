package bp

import (
	"sync"

	"github.com/cavity/cavity/bp/internal/kernel"
)

// spareMessages keeps finished runs' messages for later runs, since fresh memory costs as much as
// two sweeps. Every start overwrites them.
var spareMessages sync.Pool

func newMessages(floats int) []float32 {
	if spare, ok := spareMessages.Get().(*[]float32); ok && cap(*spare) >= floats && cap(*spare) < 2*floats {
		return (*spare)[:floats]
	}
	// The next graph from the same model may be a little larger.
	return kernel.Allocate[float32](floats + floats/32)[:floats]
}

func recycleMessages(messages []float32) { spareMessages.Put(&messages) }
