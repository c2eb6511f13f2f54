package descent_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

var numberLosses = []loss.Loss{loss.Squared{}, loss.Absolute{}, loss.Quantile{Tau: 0.9}, loss.Huber{}, loss.EpsilonInsensitive{}, loss.Poisson{}, loss.Gamma{}, loss.Tweedie{}}

func predict(t *testing.T, m *descent.Model, data *dataset.Dataset) []descent.Prediction {
	t.Helper()
	predictions, err := m.Predict(data)
	if err != nil {
		t.Fatal(err)
	}
	return predictions
}

func predictText(t *testing.T, m *descent.Model, text string) []descent.Prediction {
	t.Helper()
	return predict(t, m, readText(t, text, datafile.Options{Schema: m.Schema()}))
}

func random(seed uint64, s naive.Shape) naive.Problem {
	return naive.Random(rand.New(rand.NewPCG(seed, 3)), s)
}

func TestUnscaledRegression(t *testing.T) {
	m := train(t, rows(t, "2 1:1000\n4 1:2000\n6 1:3000\n8 1:4000"), descent.Options{})
	expectNear(t, "the prediction", predictText(t, m, "0 1:2500")[0].Value, 5, 1e-9)
	m = train(t, rows(t, "100\n101 1:1\n102 2:2\n103 1:1 2:2\n100"), descent.Options{Loss: loss.Squared{}, Penalty: descent.L2(1e-9)})
	expectNear(t, "the intercept", m.Intercepts()[0], 100, 1e-6)
}

func TestDefaultsAreFreeOfTheTargetsUnits(t *testing.T) {
	for _, l := range numberLosses {
		p := random(1, naive.Shape{Rows: 41, Features: 3, Density: 1, Loss: l})
		data := p.Dataset()
		want := predict(t, train(t, data, descent.Options{Loss: l}), data)[5].Value
		for _, unit := range []float64{1e-9, 1e9} {
			scaled := p
			scaled.Y = floats.ScaleTo(make([]float64, len(p.Y)), unit, p.Y)
			data := scaled.Dataset()
			expectNear(t, l.Name(), predict(t, train(t, data, descent.Options{Loss: l}), data)[5].Value/unit, want, 1e-4*math.Abs(want))
		}
	}
}

func TestAConstantTargetIsPredicted(t *testing.T) {
	for _, l := range numberLosses {
		for _, y := range []float64{0, 0.3} {
			if loss.CheckTarget(l, y) != nil {
				continue
			}
			data := rows(t, fmt.Sprintf("%v 1:1\n%[1]v 1:2\n%[1]v 2:1", y))
			expectNear(t, l.Name(), predict(t, train(t, data, descent.Options{Loss: l}), data)[0].Value, y, 1e-9)
		}
	}
}

// A free intercept absorbs any shift of the columns or of the target.
func TestColumnsFarFromZero(t *testing.T) {
	for _, l := range slices.Concat(classLosses, numberLosses[:5]) {
		p := random(2, naive.Shape{Rows: 3000, Features: 20, Density: 0.5, Binary: true, Loss: l})
		want := train(t, p.Dataset(), descent.Options{Loss: l}).Fit().Objective
		for i, x := range p.X {
			if floats.AddConst(1e6, x[:10]); !l.Traits().Classes {
				p.Y[i] += 1e6
			}
		}
		expectNear(t, l.Name(), train(t, p.Dataset(), descent.Options{Loss: l}).Fit().Objective, want, 1e-4*want)
	}
}

func TestNearlyCollinearColumns(t *testing.T) {
	for _, l := range slices.Concat(classLosses, numberLosses) {
		p := random(3, naive.Shape{Rows: 3000, Features: 30, Density: 1, Loss: l})
		for _, x := range p.X {
			x[1], x[2], x[3] = x[0], x[0]+1e-5*x[2], x[4]+x[5]
		}
		for _, penalty := range []descent.Penalty{descent.L2(1e-10), descent.L1(1e-6)} {
			if _, fit, err := descent.Train(t.Context(), p.Dataset(), descent.Options{Loss: l, Penalty: penalty}); err != nil || !fit.Converged {
				t.Errorf("%s, %v: it ends at [%v, %v] after %v passes, with the error %v", l.Name(), penalty, *fit.LowerBound, fit.Objective, fit.Passes, err)
			}
		}
	}
}

// With orthogonal columns of mean square 1, the lasso shrinks each slope by λ₁.
func TestL1GivesExactZerosAndStoresOnlyTheRest(t *testing.T) {
	m := train(t, rows(t, "3.1 1:1 2:1\n2.9 1:1 2:-1\n-2.9 1:-1 2:1\n-3.1 1:-1 2:-1"), descent.Options{Penalty: descent.L1(0.5)})
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	stored, err := descent.Read(&file)
	if err != nil || feature.Of(stored.Schema()).Len() != 1 || len(maps.Collect(m.Weights(0))) != 1 {
		t.Fatalf("the weights are %v (error %v)", maps.Collect(m.Weights(0)), err)
	}
	expectNear(t, "the weight", weight(stored, "1"), 2.5, 1e-6)
}

func TestOneAgainstTheRestIsTheSumOfItsProblems(t *testing.T) {
	p := random(4, naive.Shape{Rows: 60, Features: 3, Density: 1, Loss: loss.Logistic{}, Classes: 4})
	m := train(t, p.Dataset(), descent.Options{Loss: loss.Hinge{}, Penalty: descent.L2(0.1)})
	want := 0.0
	for class := range 4 {
		one := naive.Problem{X: p.X, Weight: p.Weight, Loss: loss.Hinge{}, L2: 0.1, Intercept: true}
		for _, y := range p.Y {
			one.Y = append(one.Y, math.Copysign(1, 0.5-math.Abs(y-float64(class))))
		}
		w := maps.Collect(m.Weights(class))
		got, _ := one.Objective([]float64{w["1"], w["2"], w["3"], m.Intercepts()[class]})
		expectNear(t, "a class's objective", got, one.Optimum(), 1e-8)
		want += got
	}
	expectNear(t, "the objective", m.Fit().Objective, want, 1e-12)
}

func TestProbabilitiesAtExtremeScores(t *testing.T) {
	m := train(t, rows(t, "a 1:-1\nb\nc 1:1"), descent.Options{})
	for _, p := range predictText(t, m, "a 1:-3e38\nc 1:3e38") {
		if floats.Sum(p.Probabilities) != 1 || slices.Max(p.Probabilities) != 1 {
			t.Errorf("got %v", p)
		}
	}
}

// With no features the fitted odds are the ratio of the classes' weights.
func TestClassWeights(t *testing.T) {
	data := rows(t, "0\n0\n0\n1")
	expectNear(t, "balanced", train(t, data, descent.Options{Balanced: true}).Intercepts()[0], 0, 1e-9)
	expectNear(t, "named", train(t, data, descent.Options{ClassWeights: map[string]float64{"+1": 6}}).Intercepts()[0], math.Ln2, 1e-6)
}

func TestTheLabelsChooseTheTask(t *testing.T) {
	for labels, classes := range map[string]int{"0.2 0.7": 2, "a b c": 3, "1 2 3 1": 3, "1 2 3 4": 0, "1 2 2.5 1": 0} {
		if got := train(t, rows(t, strings.ReplaceAll(labels, " ", "\n")), descent.Options{}).Classes(); len(got) != classes {
			t.Errorf("%s: the classes are %v", labels, got)
		}
	}
}

func TestLabelsThatDoNotSuit(t *testing.T) {
	var many strings.Builder
	for i := range 200_002 {
		fmt.Fprintf(&many, "c%d\n", i/2)
	}
	for _, c := range []struct {
		text string
		loss loss.Loss
		want string
	}{
		{"1\n\n-2", loss.Poisson{}, "line 3: the target -2 is negative"},
		{"a\nb", loss.Squared{}, `line 1: the label "a" is not a number`},
		{many.String(), nil, "100,000"},
	} {
		if _, _, err := descent.Train(t.Context(), rows(t, c.text), descent.Options{Loss: c.loss}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		if _, err := rows(t, "0\n1").Weighted([]float64{1, bad}); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("the weight %v: got %v", bad, err)
		}
	}
}

func TestNumberMetrics(t *testing.T) {
	m := train(t, rows(t, "1\n3"), descent.Options{Task: descent.Regress})
	got := evaluate(t, m, readText(t, "1\n2\n6", datafile.Options{Schema: m.Schema()}))
	for name, want := range map[string]float64{"rmse": math.Sqrt(17. / 3), "mae": 5. / 3, "r2": 1 - 17./14} {
		expectNear(t, name, got[name], want, 1e-9)
	}
}

// The hard margin is the soft one at any C large enough.
func TestHardMargin(t *testing.T) {
	for seed := range uint64(60) {
		p := random(seed, naive.Shape{Rows: 8, Features: 4, Density: 1, Decades: 1, Loss: loss.Hinge{}})
		p.L2, p.Intercept = 1e-9, seed%2 == 0
		data := p.Dataset()
		m, fit, err := descent.Train(t.Context(), data, descent.Options{Loss: loss.Hinge{}, Penalty: descent.C(math.Inf(1)), NoIntercept: !p.Intercept})
		if soft := p.Optimum(); soft > 0.1 { // a row is on the wrong side
			if !errors.Is(err, descent.ErrOverlap) {
				t.Errorf("seed %d: got %v", seed, err)
			}
		} else if err != nil || !fit.Converged {
			t.Errorf("seed %d: converged %v, error %v", seed, fit.Converged, err)
		} else {
			margins, _ := m.Margins(data)
			expectNear(t, "the least margin", slices.Min(margins), 1, 1e-9)
			expectNear(t, "the objective", fit.Objective, soft/p.L2, 1e-4*fit.Objective)
		}
	}
}

// The figures are those of scikit-learn 1.9.1's LogisticRegression(C=1, solver="newton-cholesky", tol=1e-10).
func TestDNA(t *testing.T) {
	m := train(t, readFile(t, testenv.Data(t, "libsvm/dna.scale"), datafile.Options{}), descent.Options{})
	expectNear(t, "the objective", m.Fit().Objective, 0.07961522, 0.07961522*descent.DefaultTolerance)
	test := readFile(t, testenv.Data(t, "libsvm/dna.scale.t"), datafile.Options{Schema: m.Schema()})
	expectNear(t, "the accuracy", evaluate(t, m, test)["accuracy"], 0.94772, 0.002)
}
