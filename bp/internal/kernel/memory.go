package kernel

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Allocate returns n zeroed values, of a type without pointers, that start on a cache line. Large
// slices ask for huge pages, which spare most TLB misses when messages are read at random.
func Allocate[T any](n int) []T {
	var zero T
	size, alignment := n*int(unsafe.Sizeof(zero)), cacheLine
	if size >= hugePage/2 {
		size, alignment = (size+hugePage-1)/hugePage*hugePage, hugePage
	}
	memory := make([]byte, size+alignment)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(alignment):]
	if alignment == hugePage {
		adviseHugePages(memory[:size])
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}
