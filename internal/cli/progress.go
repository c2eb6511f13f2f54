package cli

import (
	"fmt"
	"math"
	"os"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/descent/descent"
)

// A progress bar shows the gap closing, on a logarithmic scale from 1 down to
// the tolerance. It is nil, and does nothing, unless standard error is a terminal.
type progress struct {
	display   *mpb.Progress
	bar       *mpb.Bar
	tolerance float64
	latest    atomic.Pointer[descent.Progress]
}

const barSteps = 1000

func startProgress(tolerance float64) *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	p := &progress{display: mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(24)), tolerance: tolerance}
	p.bar = p.display.AddBar(barSteps,
		mpb.PrependDecorators(decor.Elapsed(decor.ET_STYLE_MMSS)),
		mpb.AppendDecorators(decor.Any(p.caption)))
	return p
}

func (p *progress) caption(decor.Statistics) string {
	at := p.latest.Load()
	if at == nil {
		return "reading"
	}
	return fmt.Sprintf("gap %.1e → %.0e  %s, %.0f passes", at.Gap, p.tolerance, at.Solver, at.Passes)
}

func (p *progress) show(at descent.Progress) {
	if p == nil {
		return
	}
	p.latest.Store(&at)
	if done := math.Log(at.Gap) / math.Log(p.tolerance); done > 0 {
		p.bar.SetCurrent(int64(min(done*barSteps, barSteps-1)))
	}
}

// stop wipes the bar from the screen.
func (p *progress) stop() {
	if p != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}
