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

// Each calls do for each worker in [0, workers), all at once.
func Each(workers int, do func(worker int)) {
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { do(worker) })
	}
	if workers > 0 {
		do(0)
	}
	others.Wait()
}

// Ranges cuts [0, n) into consecutive ranges, at most one for each thread, and calls
// do for all of them at once. Unless there is only one, each has at least grain elements.
func Ranges(threads, n, grain int, do func(from, to int)) {
	workers := max(1, min(threads, n/grain))
	Each(workers, func(worker int) { do(worker*n/workers, (worker+1)*n/workers) })
}
