// Package parallel runs loops on several threads.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads returns the number of threads to use when asked for n; 0 means one
// for each processor.
func Threads(n int) int {
	if n <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return n
}

// For calls do for each i in [0, n), on up to threads workers. Which worker
// gets which i depends on timing, so a worker's number may select scratch
// space but must not influence a result.
func For(threads, n int, do func(worker, i int)) {
	var next atomic.Int64
	Each(min(threads, n), func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(worker, i)
		}
	})
}

// Each calls do for each lane in [0, lanes), all at once.
func Each(lanes int, do func(lane int)) {
	var others sync.WaitGroup
	for lane := 1; lane < lanes; lane++ {
		others.Go(func() { do(lane) })
	}
	if lanes > 0 {
		do(0)
	}
	others.Wait()
}

// Ranges cuts [0, n) into consecutive ranges, at most one for each thread, and calls
// do for all of them at once. Unless there is only one, each has at least grain elements.
func Ranges(threads, n, grain int, do func(from, to int)) {
	lanes := max(1, min(threads, n/grain))
	Each(lanes, func(lane int) { do(lane*n/lanes, (lane+1)*n/lanes) })
}
