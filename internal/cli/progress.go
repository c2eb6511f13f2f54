package cli

import (
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/bridge"
)

// A progress bar shows the gap closing, on a logarithmic scale from 1 down to
// the tolerance. It is nil, and does nothing, unless standard error is a terminal.
// The zero value draws nothing, and only keeps count for its heartbeat.
type progress struct {
	display   *mpb.Progress
	bar       *mpb.Bar
	tolerance float64
	done      []float64 // by problem
	began     time.Time // the fit
	caption   atomic.Pointer[string]
	steps     atomic.Int64
}

const barSteps = 1000

func startProgress(tolerance float64) *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	p := &progress{display: mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(24)), tolerance: tolerance}
	p.say("reading")
	p.bar = p.display.AddBar(barSteps,
		mpb.PrependDecorators(decor.Elapsed(decor.ET_STYLE_MMSS)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *p.caption.Load() })))
	return p
}

func (p *progress) say(caption string) {
	if p != nil {
		p.caption.Store(&caption)
	}
}

func (p *progress) describe(at descent.Progress) string {
	caption := fmt.Sprintf("%s, %.0f passes", at.Solver, at.Passes)
	if at.Passes == 0 {
		caption = at.Solver
	}
	const leastDone = 0.002 // to estimate the rest from
	if spent := time.Since(p.began); !math.IsNaN(at.Gap) {
		caption = fmt.Sprintf("gap %.1e → %.0e  %s", at.Gap, p.tolerance, caption)
	} else if at.Problems == 1 && at.Done > leastDone && spent > time.Second {
		caption += fmt.Sprintf(", about %v left", time.Duration(float64(spent)*(1/at.Done-1)).Round(time.Second))
	}
	if at.Problems > 1 {
		caption += fmt.Sprintf(", class %d of %d", at.Problem+1, at.Problems)
	}
	return caption
}

func (p *progress) show(at descent.Progress) {
	if p == nil {
		return
	}
	if p.done == nil {
		p.done, p.began = make([]float64, at.Problems), time.Now()
	}
	p.say(p.describe(at))
	done := at.Done
	if !math.IsNaN(at.Gap) {
		done = min(1, max(0, math.Log(at.Gap)/math.Log(p.tolerance)))
	}

	p.done[at.Problem] = done
	p.steps.Store(int64(floats.Sum(p.done) / float64(at.Problems) * (barSteps - 1)))
	if p.bar != nil {
		p.bar.SetCurrent(p.steps.Load())
	}
}

func (p *progress) heartbeat() bridge.Heartbeat {
	return bridge.Heartbeat{Done: float64(p.steps.Load()) / barSteps, Caption: *p.caption.Load()}
}

// stop wipes the bar from the screen.
func (p *progress) stop() {
	if p != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}
