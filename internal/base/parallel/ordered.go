package parallel

import (
	"context"
	"io"
	"sync"
)

// A Stage holds one piece of a sequence while Ordered works on it. It is then
// reused for a later piece.
type Stage interface {
	// Take loads the next piece, or returns io.EOF. Calls come one at a time.
	Take() error
	// Work may run at the same time as any call on another stage.
	Work()
	// Deliver is called one at a time, in the order of the pieces.
	Deliver() error
}

// Ordered works on the pieces of a sequence in parallel, and stops at the first
// error in their order. It makes at most two stages for each thread.
//
// If it stops early it does not wait for a Take that is blocked, so a quiet pipe
// cannot hold it up. Deliver is never called after it returns.
func Ordered(ctx context.Context, threads int, newStage func() Stage) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	q := &queue{newStage: newStage, stop: stop, room: make(chan struct{}, 2*threads), waiting: map[int]piece{}}
	go Each(threads, func(int) {
		for {
			select {
			case q.room <- struct{}{}:
			case <-ctx.Done():
				return
			}
			p, turn := q.take(ctx)
			if p.err == nil {
				p.Work()
			}
			q.give(ctx, p, turn)
			if p.err != nil {
				return
			}
		}
	})
	<-ctx.Done()
	q.giving.Lock() // waits for any delivery in progress
	defer q.giving.Unlock()
	if err := context.Cause(ctx); err != io.EOF { //nolint:errorlint // a wrapped one is a failure
		return err
	}
	return nil
}

type piece struct {
	Stage
	err error
}

type queue struct {
	newStage func() Stage
	stop     context.CancelCauseFunc
	room     chan struct{} // has an element for each piece under way

	taking  sync.Mutex
	taken   int
	takeErr error

	giving  sync.Mutex
	given   int
	waiting map[int]piece

	sparing sync.Mutex
	spare   []Stage // the last is the likeliest to be in a cache
}

// take loads the next piece, and returns its position in the sequence.
func (q *queue) take(ctx context.Context) (p piece, turn int) {
	q.sparing.Lock()
	if last := len(q.spare) - 1; last >= 0 {
		p.Stage = q.spare[last]
		q.spare = q.spare[:last]
	}
	q.sparing.Unlock()

	q.taking.Lock()
	defer q.taking.Unlock()
	if q.takeErr == nil {
		q.takeErr = ctx.Err()
	}
	if q.takeErr == nil {
		if p.Stage == nil {
			p.Stage = q.newStage()
		}
		q.takeErr = p.Take()
	}
	p.err = q.takeErr
	turn = q.taken
	q.taken++
	return p, turn
}

// give hands in a finished piece, and delivers all those whose turn has come.
func (q *queue) give(ctx context.Context, p piece, turn int) {
	q.giving.Lock()
	defer q.giving.Unlock()
	q.waiting[turn] = p
	for ctx.Err() == nil {
		p, ready := q.waiting[q.given]
		if !ready {
			return
		}
		delete(q.waiting, q.given)
		q.given++
		if p.err == nil {
			p.err = p.Deliver()
		}
		if p.err != nil {
			q.stop(p.err)
			return
		}
		q.sparing.Lock()
		q.spare = append(q.spare, p.Stage)
		q.sparing.Unlock()
		<-q.room
	}
}
