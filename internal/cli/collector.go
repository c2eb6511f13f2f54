package cli

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbagePercent is how far the heap may grow between collections during a fit. They cost
	// next to nothing, since arrays of numbers are not scanned, and reused memory needs no page faults.
	garbagePercent = 20
	// Under smallHeap bytes, they would come so often as to slow the fit, and would save little.
	smallHeap = 32 << 20
)

// paceCollector sets the garbage collector for a fit to data that has just been read.
func paceCollector() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64() < smallHeap {
		return
	}
	debug.FreeOSMemory() // the readers' scratch space would otherwise add to the peak
	debug.SetGCPercent(garbagePercent)
}

// paceForStream keeps the garbage of a stream's rows small beside its weights, however those grow.
func paceForStream() {
	const garbageBytes, leastPercent = 12 << 20, 2
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(min(200, max(leastPercent, int(100*garbageBytes/(1+live[0].Value.Uint64())))))
}

// resetCollector undoes that, and any limit on memory.
func resetCollector() {
	const usualPercent = 100
	debug.SetGCPercent(usualPercent)
	debug.SetMemoryLimit(math.MaxInt64)
}
