package parallel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestForVisitsEachIndexOnce(t *testing.T) {
	for _, threads := range []int{1, 3, 8} {
		for _, n := range []int{0, 1, 5, 1000} {
			visits := make([]int, n)
			perWorker := make([]int, threads) // the race detector checks that no two share a number
			For(threads, n, func(worker, i int) {
				visits[i]++
				perWorker[worker]++
			})
			if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d threads: visits %v", threads, visits)
			}
		}
	}
}

func TestRangesPartitionAndKeepTheGrain(t *testing.T) {
	const threads, grain = 4, 10
	for n := range 60 {
		visits := make([]int, n)
		var ranges atomic.Int32
		Ranges(threads, n, grain, func(from, to int) {
			ranges.Add(1)
			if to-from < min(grain, n) {
				t.Errorf("n = %d: the range [%d, %d) is too short", n, from, to)
			}
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if ranges.Load() > threads || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("n = %d: %d ranges, visits %v", n, ranges.Load(), visits)
		}
	}
}

// A sequence numbers its pieces from 0. Later pieces often finish before earlier ones.
type sequence struct {
	take, deliver func(piece int) error // either may be nil
	next, stages  int
	delivered     []int
}

type stage struct {
	*sequence
	piece int
}

func (s *sequence) run(ctx context.Context, threads int) error {
	return Ordered(ctx, threads, func() Stage {
		s.stages++
		return &stage{sequence: s}
	})
}

func (s *stage) Take() error {
	s.piece = s.next
	s.next++
	if s.take == nil {
		return nil
	}
	return s.take(s.piece)
}

func (s *stage) Work() { time.Sleep(time.Duration(7-s.piece%7) * time.Second) }

func (s *stage) Deliver() error {
	s.delivered = append(s.delivered, s.piece)
	if s.deliver == nil {
		return nil
	}
	return s.deliver(s.piece)
}

func failAt(at int, err error) func(int) error {
	return func(piece int) error {
		if piece == at {
			return err
		}
		return nil
	}
}

func TestOrderedDeliversInOrderUntilTheFirstError(t *testing.T) {
	early, late := errors.New("early"), errors.New("late")
	cutShort := fmt.Errorf("reading: %w", io.EOF)
	for name, c := range map[string]struct {
		sequence
		pieces int
		want   error
	}{
		"to the end":               {sequence{take: failAt(50, io.EOF)}, 50, nil},
		"a failed take":            {sequence{take: failAt(9, late)}, 9, late},
		"a wrapped EOF is a fault": {sequence{take: failAt(3, cutShort)}, 3, cutShort},
		"first in order, not time": {sequence{take: failAt(2, late), deliver: failAt(0, early)}, 1, early},
	} {
		synctest.Test(t, func(t *testing.T) {
			const threads = 4
			err := c.run(t.Context(), threads)
			time.Sleep(time.Hour) // lets every worker end
			if !errors.Is(err, c.want) || len(c.delivered) != c.pieces || c.stages > 2*threads {
				t.Errorf("%s: error %v after %d pieces, with %d stages", name, err, len(c.delivered), c.stages)
			}
			for k, piece := range c.delivered {
				if piece != k {
					t.Fatalf("%s: delivered %v", name, c.delivered)
				}
			}
		})
	}
}

func TestOrderedDoesNotWaitForABlockedTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quiet := make(chan error)
		s := sequence{take: func(int) error { return <-quiet }}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := s.run(ctx, 1)
		close(quiet)
		time.Sleep(time.Hour)
		if !errors.Is(err, context.DeadlineExceeded) || len(s.delivered) > 0 {
			t.Errorf("got %v, and delivered %v", err, s.delivered)
		}
	})
}
