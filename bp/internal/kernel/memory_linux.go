package kernel

import "golang.org/x/sys/unix"

// adviseHugePages takes zeroed memory. Pages that the heap has used before are small, so it drops
// them, and they come back as huge ones. Advice that the system refuses costs only speed.
func adviseHugePages(memory []byte) {
	if unix.Madvise(memory, unix.MADV_HUGEPAGE) == nil {
		_ = unix.Madvise(memory, unix.MADV_DONTNEED)
	}
}
