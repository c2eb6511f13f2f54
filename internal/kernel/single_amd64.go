//go:build !purego

package kernel

import "unsafe"

func addressOf(rows []Row) *byte { return (*byte)(unsafe.Pointer(&rows[0])) }

func dotsSingle(z []float64, rows []Row, w []float32, ahead Lookahead) {
	if !hasAVX2 || len(z) == 0 {
		dotsSingleGo(z, rows, w)
		return
	}
	const rowBytes = int(unsafe.Sizeof(Row{}))
	dotsSingleAVX2(addressOf(rows), len(z), unsafe.SliceData(w), &z[0], rowBytes*ahead.Entries, rowBytes*ahead.Weights)
}

func axpysSingle(z []float64, rows []Row, w []float32) {
	if !hasAVX2 || len(rows) == 0 {
		axpysSingleGo(z, rows, w)
		return
	}
	axpysSingleAVX2(addressOf(rows), len(rows), unsafe.SliceData(w), &z[0], leastFactor)
}

// narrowSome rounds the first elements of src to dst, and returns how many.
func narrowSome(dst []float32, src []float64) int {
	if !hasAVX2 {
		return 0
	}
	narrowAVX2(unsafe.SliceData(dst), unsafe.SliceData(src), len(dst))
	return len(dst) &^ 3
}
