// Package crew shares batches of short tasks among threads.
//
// A batch may last only 50 µs, about the time it takes to wake a sleeping thread, so idle helpers
// spin. The caller works too, and never waits for a helper that has not started a task.
package crew

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Crew is the calling goroutine, as member 0, and its helpers.
type Crew struct {
	size    int
	current atomic.Pointer[batch]
	stopped atomic.Bool
	helpers sync.WaitGroup
	pace
}

type batch struct {
	tasks         int64
	do            func(member, task int)
	claimed, done atomic.Int64
}

// Start returns a crew of the given size, which the caller must Stop.
func Start(size int) *Crew {
	c := &Crew{size: size}
	c.current.Store(&batch{})
	for member := 1; member < size; member++ {
		c.helpers.Go(func() {
			spinUntil(func() bool {
				c.current.Load().work(member)
				return c.stopped.Load()
			})
		})
	}
	return c
}

// Size returns the number of members.
func (c *Crew) Size() int { return c.size }

// Do calls do once for each task from 0 to tasks−1, and returns when all have ended.
func (c *Crew) Do(tasks int, do func(member, task int)) {
	if c.size == 1 || tasks == 1 || c.alone {
		for task := range tasks {
			do(0, task)
		}
		return
	}
	b := &batch{tasks: int64(tasks), do: do}
	c.current.Store(b)
	b.work(0)
	spinUntil(func() bool { return b.done.Load() == b.tasks })
}

// Stop ends the helpers.
func (c *Crew) Stop() {
	c.stopped.Store(true)
	c.helpers.Wait()
}

func (b *batch) work(member int) {
	for b.claimed.Load() < b.tasks {
		if task := b.claimed.Add(1) - 1; task < b.tasks {
			b.do(member, int(task))
			b.done.Add(1)
		}
	}
}

func spinUntil(ready func() bool) {
	for spins := 1; !ready(); spins++ {
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
}
