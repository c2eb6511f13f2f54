package parallel

import (
	"iter"
	"runtime"
	"sync/atomic"
	"time"
)

// A SpinPool runs work whose threads wait for each other every few microseconds. That is too
// often to sleep, so they spin, and one that loses its processor holds up all the rest.
// The pool therefore halves when its first member is kept waiting, and tries its full size
// again later. The work must give the same result for any number of members.
//
// The zero value is ready to use.
type SpinPool struct {
	// halvings lasts until restUntil.
	halvings  int
	restUntil time.Time
	// patience is how many times the rest has doubled.
	patience int
	round    int64
}

const (
	// A wait is timed once it has spun so often, and is a stall once it has lasted this long.
	untimedSpins, shortestStall = 1 << 12, 100 * time.Microsecond
	// A pool is short of processors once its stalls exceed one part in stalledPart of the
	// time by mostStalled, which is about one of the system's time slices.
	stalledPart, mostStalled = 3, 3 * time.Millisecond
	// It then rests for restPerLoss times what it lost. That doubles whenever a new try fails sooner than the last rest took,
	// up to mostPatience times.
	restPerLoss, mostPatience = 4, 6
)

// A Member is one thread of a pool.
type Member struct {
	// Number counts from 0, and is below Size.
	Number, Size int

	round int64
	// stalled is the excess of stalls, as of a time.
	stalled time.Duration
	asOf    time.Time
	_       [64]byte // so that no two share a cache line
}

// Run has up to a given number of members go through some stages together, until stop returns true. Whenever the members
// change it calls work for each, which must do all the stages that it is given. In every stage each member must await a signal
// that the first gives in that stage.
func (c *SpinPool) Run(most, stages int, stop func() bool, work func(m *Member, stages iter.Seq[int])) {
	most = min(most, runtime.GOMAXPROCS(0))
	for first := int64(0); first < int64(stages) && !stop(); {
		started := time.Now()
		if started.After(c.restUntil) {
			c.halvings = 0
		}
		members := make([]Member, max(1, most>>c.halvings))
		for number := range members {
			members[number] = Member{Number: number, Size: len(members), round: c.round, asOf: started}
		}
		var end atomic.Int64
		end.Store(int64(stages))
		Each(len(members), func(number int) {
			m := &members[number]
			work(m, func(yield func(int) bool) {
				for stage := first; stage < end.Load(); stage++ {
					// No member can finish this stage before the first has begun it, so all see the new end.
					if number == 0 && (c.mustChange(m, started) || stop()) {
						end.Store(stage + 1)
					}
					if !yield(int(stage)) {
						return
					}
				}
			})
		})
		first = end.Load()
		c.round = members[0].round
	}
}

// mustChange reports whether the pool is to shrink or to grow.
func (c *SpinPool) mustChange(first *Member, started time.Time) bool {
	if first.stalled <= mostStalled {
		return c.halvings > 0 && time.Now().After(c.restUntil)
	}
	rest := restPerLoss * first.stalled << c.patience
	if time.Since(started) < rest {
		c.patience = min(c.patience+1, mostPatience)
	} else {
		c.patience = 0
	}
	c.halvings++
	c.restUntil = time.Now().Add(rest)
	return true
}

// NextRound returns a number above all that the pool has used. The members must call it equally often.
func (m *Member) NextRound() int64 {
	m.round++
	return m.round
}

// Await returns once a signal has reached a round.
func (m *Member) Await(signal *atomic.Int64, round int64) {
	for spins := 0; signal.Load() < round; spins++ {
		if spins == untimedSpins {
			m.awaitSlowly(signal, round)
		}
	}
}

func (m *Member) awaitSlowly(signal *atomic.Int64, round int64) {
	began := time.Now()
	for signal.Load() < round {
		if time.Since(began) > shortestStall {
			runtime.Gosched() // the other may be waiting for this very thread
		}
	}
	if wait := time.Since(began); wait > shortestStall {
		m.stalled = max(0, m.stalled-began.Sub(m.asOf)/stalledPart) + wait
		m.asOf = began.Add(wait)
	}
}
