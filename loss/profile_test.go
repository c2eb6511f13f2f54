package loss

import (
	"math"
	"testing"
)

func withDefault(l Loss, target Target) Loss {
	if p := l.Profile().Parameter; p != nil {
		return p.With(p.Default(target))
	}
	return l
}

func TestEachLossIsFoundByItsName(t *testing.T) {
	for _, l := range All() {
		if got, err := Parse(l.Name()); got != l {
			t.Errorf("%s gives %#v, error %v", l.Name(), got, err)
		}
	}
}

func TestParametersKeepTheirValuesAndRanges(t *testing.T) {
	for _, l := range All() {
		p := l.Profile().Parameter
		if p == nil {
			continue
		}
		value := p.Default(aTarget{1})
		changed := p.With(value)
		if p.Value != 0 || changed.Name() != l.Name() || changed.Profile().Parameter.Value != value {
			t.Errorf("%s: With(%v) gives %#v", l.Name(), value, changed)
		}
		if err := p.Check(value); err != nil {
			t.Errorf("%s refuses its own default: %v", l.Name(), err)
		}
		for _, bad := range []float64{p.Above, p.Below, math.NaN()} {
			if p.Check(bad) == nil {
				t.Errorf("%s accepts %v", l.Name(), bad)
			}
		}
	}
}

// The optimum balances the loss's slope against the penalty's, λ·w. In another unit of
// the target the two must change by the same factor.
func TestDefaultsAreFreeOfTheTargetsUnit(t *testing.T) {
	for _, l := range All() {
		if l.Traits().Classes {
			continue
		}
		balance := func(unit float64) float64 {
			target := aTarget{unit}
			link := l.Traits().Link
			score := link.Score(1 * unit)
			slope, _ := withDefault(l, target).Derivatives(3*unit, score)
			weight := link.Score(2*unit) - score
			if penalty := l.Profile().Penalty; penalty != nil {
				weight *= penalty(target)
			}
			return slope / weight
		}
		if got, want := balance(1000), balance(1); !(math.Abs(got/want-1) < 1e-12) {
			t.Errorf("%s: the balance is %v in one unit and %v in another", l.Name(), want, got)
		}
	}
}

func TestALossIsLeastWhereItsLinkPredictsTheTarget(t *testing.T) {
	for _, l := range All() {
		l = withDefault(l, aTarget{1})
		if l.Traits().Classes {
			continue
		}
		const y = 2.5
		link := l.Traits().Link
		score := link.Score(y)
		if math.Abs(link.Mean(score)-y) > 1e-14 || math.Abs(l.Value(y, score)-l.Dual(y, 0)) > 1e-14 {
			t.Errorf("%s is %v at the score %v, but its least value is %v", l.Name(), l.Value(y, score), score, l.Dual(y, 0))
		}
	}
	if got := Logit.Mean(math.Log(3)); math.Abs(got-0.75) > 1e-15 || math.Abs(Logit.Score(0.75)-math.Log(3)) > 1e-15 {
		t.Errorf("odds of 3 to 1 are the probability %v", got)
	}
}

func TestDomains(t *testing.T) {
	for domain, want := range map[Domain][3]bool{AnyNumber: {true, true, true}, NonNegative: {false, true, true}, Positive: {false, false, true}} {
		if got := [3]bool{domain.Contains(-1), domain.Contains(0), domain.Contains(1)}; got != want {
			t.Errorf("domain %d contains −1, 0 and 1: %v", domain, got)
		}
	}
}
