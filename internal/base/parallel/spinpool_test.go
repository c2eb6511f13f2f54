package parallel

import (
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

// runStages returns the size of the pool in each stage that was done.
func runStages(t *testing.T, stages int, stop func() bool, during func(m *Member)) (sizes []int) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var pool SpinPool
	var signals [2]atomic.Int64
	visits := make([]atomic.Int64, stages)
	pool.Run(2, stages, stop, func(m *Member, own iter.Seq[int]) {
		for stage := range own {
			during(m)
			visits[stage].Add(1)
			round := m.NextRound()
			signals[m.Number].Store(round)
			for other := range m.Size {
				m.Await(&signals[other], round)
			}
			if got := visits[stage].Load(); got != int64(m.Size) {
				t.Errorf("stage %d was done by %d of %d members", stage, got, m.Size)
			}
			if m.Number == 0 {
				sizes = append(sizes, m.Size)
			}
		}
	})
	return sizes
}

func TestSpinPoolGoesOnWithoutAMemberThatStalls(t *testing.T) {
	sizes := runStages(t, 50, func() bool { return false }, func(m *Member) {
		if m.Number == 1 {
			time.Sleep(3 * mostStalled)
		}
	})
	if len(sizes) != 50 || sizes[0] != 2 || !slices.Contains(sizes, 1) {
		t.Errorf("the pool's sizes were %v", sizes)
	}
}

func TestSpinPoolStopsTogether(t *testing.T) {
	var begun atomic.Int64
	sizes := runStages(t, 50, func() bool { return begun.Load() >= 5 }, func(m *Member) {
		if m.Number == 0 {
			begun.Add(1)
		}
	})
	if len(sizes) < 5 || len(sizes) > 6 {
		t.Errorf("%d stages were done, though the pool was told to stop in the fifth", len(sizes))
	}
}
