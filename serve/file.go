package serve

import (
	"context"
	"os"
	"time"

	"github.com/descent/descent"
)

// lookEvery is how often a model's file is looked at, which leaves most of two seconds to load it.
const lookEvery = 250 * time.Millisecond

// File returns the handler of the model at a path. Until the context ends, it takes up the file whenever that
// changes, and keeps the model that it has if the new one cannot be loaded. It tells any report of each attempt.
func File(ctx context.Context, path string, report func(error)) (*Handler, error) {
	seen, _ := os.Stat(path) // Load has the same error
	m, err := descent.Load(path)
	if err != nil {
		return nil, err
	}
	h := New(m)
	go func() {
		for ticks := time.Tick(lookEvery); ctx.Err() == nil; <-ticks {
			now, err := os.Stat(path)
			if err != nil || seen != nil && os.SameFile(now, seen) && now.ModTime().Equal(seen.ModTime()) && now.Size() == seen.Size() {
				continue
			}
			m, err := descent.Load(path)
			if seen = now; err == nil {
				h.Replace(m)
			}
			if report != nil {
				report(err)
			}
		}
	}()
	return h, nil
}
