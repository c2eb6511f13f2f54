package basis_test

import (
	"slices"
	"testing"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/penalty"
	"github.com/descent/descent/internal/solver/basis"
	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/objective"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

func problem() naive.Problem { return naive.Medium(naive.Kind{Loss: loss.Squared{}}, 50, 4, 1, 0) }

// lossOn returns the mean squared loss of some weights, on rows that stand for the problem's.
func lossOn(t *testing.T, source matrix.Source, w []float64) float64 {
	x := matrix.New(t.Context(), source, 1, 1)
	x.UseDouble()
	return objective.New(x, datafit.Of(loss.Squared{}), penalty.New(0, 0), true).Value(w, x.NewPerRow(1))
}

func TestCentringKeepsTheLoss(t *testing.T) {
	p := problem()
	for i, x := range p.X {
		x[1] += 1e6
		p.Y[i] += 5e4
	}
	source := p.InBlocks(16, block.Home{})
	c := basis.Centre(source, p.Datafit(), true, 2)
	if !slices.Equal(c.Features(), []int{1}) || !c.NeedsDouble {
		t.Fatalf("it centred %v, and NeedsDouble is %v", c.Features(), c.NeedsDouble)
	}
	w := []float64{1, -2, 3, 0.5, 4}
	want, _ := p.Objective(c.Leave(w))
	naive.CheckNear(t, "the loss", []float64{lossOn(t, c.Source, w)}, []float64{want}, 1e-8)
	naive.CheckNear(t, "the weights, there and back", c.Enter(c.Leave(w)), w, 1e-9)
	if moved := basis.Centre(source, p.Datafit(), false, 2).Leave(w); !slices.Equal(moved, w) {
		t.Errorf("with no intercept the weights became %v", moved)
	}
}

func TestDecorrelationKeepsTheLoss(t *testing.T) {
	p := problem()
	decorrelate := func() basis.Decorrelation {
		return basis.Decorrelate(t.Context(), basis.Centre(p.InBlocks(16, block.Home{}), p.Datafit(), true, 2), true, 2)
	}
	if decorrelate().ChangedAny() {
		t.Error("independent columns were changed")
	}
	for _, x := range p.X {
		x[3] = x[0] - 2*x[2] + 1e-6*x[3]
	}
	if got := basis.Collinear(basis.Gram(p.InOrder(t.Context()).X), true); !slices.Equal(got, []int{0, 2, 3}) {
		t.Errorf("the collinear features are %v", got)
	}
	d, w := decorrelate(), []float64{1, -2, 3, 1e6, 4}
	got := lossOn(t, d.Source, w)
	d.Leave(w, 1)
	want, _ := p.Objective(w)
	naive.CheckNear(t, "the loss", []float64{got}, []float64{want}, 1e-8)
	if !d.ChangedAny() {
		t.Error("collinear columns were left alone")
	}
}
