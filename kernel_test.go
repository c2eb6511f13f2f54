package descent_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

// cloud returns rows about an origin, of which each has some nonzeros, with a noisy curved score of them.
func cloud(rng *rand.Rand, count, features, nonzeros int, origin float64) (x dataset.Dense[float64], scores []float64) {
	x = dataset.Dense[float64]{Rows: count, Columns: features, Values: make([]float64, count*features)}
	for row := range slices.Chunk(x.Values, features) {
		score := 0.3 * rng.NormFloat64()
		for _, j := range rng.Perm(features)[:nonzeros] {
			value := rng.NormFloat64()
			row[j], score = origin+value, score+math.Sin(value*float64(1+j%2))
		}
		scores = append(scores, score)
	}
	return x, scores
}

func kernelValue(fit descent.Fit, x, z []float64) float64 {
	switch fit.Kernel {
	case descent.RBF:
		return math.Exp(-fit.Gamma * math.Pow(floats.Distance(x, z, 2), 2))
	case descent.Polynomial:
		return math.Pow(fit.Gamma*floats.Dot(x, z)+fit.Coef0, float64(fit.Degree))
	default:
		return floats.Dot(x, z)
	}
}

// posed returns a fit's problem in the units of C, which are 1/λ of its own.
func posed(fit descent.Fit, x dataset.Dense[float64], y, weights []float64) naive.Machine {
	m, points := naive.Machine{Y: y, Tube: fit.Tube}, slices.Collect(slices.Chunk(x.Values, x.Columns))
	for i, point := range points {
		values, limit := make([]float64, len(points)), weights[i]/floats.Sum(weights)/fit.L2
		for k, other := range points {
			values[k] = kernelValue(fit, point, other)
		}
		m.K, m.Low, m.High = append(m.K, values), append(m.Low, -limit), append(m.High, limit)
		if fit.Classes != nil {
			m.Low[i], m.High[i] = min(0, y[i]*limit), max(0, y[i]*limit)
		}
	}
	return m
}

func TestAKernelsBoundsAreTrue(t *testing.T) {
	for seed := range uint64(72) {
		rng := rand.New(rand.NewPCG(seed, 27))
		opts := []descent.Options{{Kernel: descent.RBF}, {Kernel: descent.Polynomial, Degree: 2 + rng.IntN(2), Coef0: 1}, {Kernel: descent.Linear}}[seed%3]
		opts.Penalty, opts.Tolerance = descent.C(math.Pow(10, 2*rng.Float64()-1.5)), []float64{1e-2, 1e-4, 1e-7}[rng.IntN(3)]
		count, features, origin := 4+rng.IntN(60), 1+rng.IntN(6), 0.0
		nonzeros := features
		switch seed / 6 % 4 {
		case 1: // more than one working set, and deep enough for the cache
			count, features, nonzeros = 300+rng.IntN(100), 40, 12
		case 2:
			features, nonzeros = 200, 3
		case 3:
			if opts.Kernel == descent.RBF {
				origin = 1e7
			}
		}
		x, y := cloud(rng, count, features, nonzeros, origin)
		weights := make([]float64, count)
		for i := range y {
			if weights[i], opts.Task = float64(1+rng.IntN(3)), descent.Regress; seed%2 == 0 {
				y[i], opts.Task = math.Copysign(1, y[i]), descent.Classify
			}
		}
		y[0], y[1] = 1, -1

		m := reloaded(t, train(t, succeed(dataset.FromMatrix(x, dataset.Options{Labels: y, Weights: weights})), opts))
		fit, beta := m.Fit(), make([]float64, count)
		support, coefficients := m.Support()
		for k, i := range support {
			beta[i] = coefficients[k][0]
		}
		problem := posed(fit, x, y, weights)
		objective, _ := problem.Values(beta, m.Intercepts()[0])
		low, high := problem.Bracket()
		expectNear(t, fmt.Sprint("the objective of problem ", seed), fit.Objective/fit.L2, objective, 1e-8*objective)
		if bound := *fit.LowerBound / fit.L2; bound > high || objective > high*(1+opts.Tolerance) || high > low*(1+1e-5) {
			t.Errorf("problem %d: [%v, %v] against the twin's [%v, %v]", seed, bound, objective, low, high)
		}
		for i, p := range predict(t, m, succeed(dataset.FromMatrix(x, dataset.Options{Schema: m.Schema()}))) {
			expectNear(t, fmt.Sprint("a score of problem ", seed), p.Scores[0], floats.Dot(problem.K[i], beta)+m.Intercepts()[0], 1e-7)
		}
	}
}

const exclusiveOr = "1 1:1 2:1\n-1 1:1 2:-1\n-1 1:-1 2:1\n1 1:-1 2:-1\n"

// Each row has β = ±1/8, so the score is x₁x₂.
func TestAQuadraticKernelFindsAProduct(t *testing.T) {
	for _, c := range []float64{1, 1e5} {
		m := train(t, rows(t, exclusiveOr), descent.Options{Kernel: descent.Polynomial, Gamma: 1, Degree: 2, Coef0: 1, Penalty: descent.C(c)})
		for _, m := range []*descent.Model{m, reloaded(t, m)} {
			var p descent.Prediction
			if err := m.PredictSparse(&p, []uint32{2, 1, 2}, []float64{1, 2, 2}); err != nil {
				t.Fatal(err)
			}
			expectNear(t, "the score of one row", p.Scores[0], 6, 1e-3)
			expectNear(t, "the score in a file", predictText(t, m, "1 1:2 2:3")[0].Scores[0], 6, 1e-3)
		}
	}
}

func TestAFeatureThatTrainingNeverSawAddsToADistance(t *testing.T) {
	m := reloaded(t, train(t, rows(t, exclusiveOr), descent.Options{Kernel: descent.RBF, Gamma: 0.5}))
	p := predictText(t, m, "1 1:1 2:1\n1 1:1 2:1 7:1 9:2\n")
	b := m.Intercepts()[0]
	expectNear(t, "the score", p[1].Scores[0]-b, (p[0].Scores[0]-b)*math.Exp(-0.5*5), 1e-7)
}

// The optimum has β = ±2/d, for the rows' squared distance d under the kernel. That is about 5e21, and their own values are 6e31.
func TestAnUnscaledPolynomialEndsHonestly(t *testing.T) {
	m, fit, err := descent.Train(t.Context(), rows(t, "1 1:3 2:200000\n-1 1:4 2:200000\n"), descent.Options{Kernel: descent.Polynomial, Gamma: 1})
	if err != nil {
		t.Fatal(err)
	}
	const a, b, c = 4e10 + 9, 4e10 + 16, 4e10 + 12
	if optimum := fit.L2 * 2 / (a*a*a + b*b*b - 2*c*c*c); *fit.LowerBound > optimum {
		t.Errorf("the bound %v is above the optimum %v", *fit.LowerBound, optimum)
	}
	if p := predictText(t, m, "1 1:3 2:200000\n-1 1:4 2:200000\n"); fit.Converged && (p[0].Class != "1" || p[1].Class != "-1") {
		t.Errorf("a proven model predicts %v", p)
	}
}

// The kernel's matrix is the identity, and the optimum 0.5, but rounding swamps the distance of a row from itself.
func TestRowsFarApartGetNoFalseProof(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		x, _ := cloud(rng, 2, 2, 2, 0)
		floats.Scale(1e9, x.Values)
		_, fit, err := descent.Train(t.Context(), succeed(dataset.FromMatrix(x, dataset.Options{Labels: []float64{1, -1}})), descent.Options{Kernel: descent.RBF, Gamma: 1})
		if err != nil || *fit.LowerBound > 0.5 || fit.Converged && math.Abs(fit.Objective-0.5) > 1e-4 {
			t.Fatalf("%v: %+v, %v", x.Values, fit, err)
		}
	}
}

// The reference is the solver for weights.
func TestAKernelBearsRowsOfZeros(t *testing.T) {
	for _, content := range []string{"8\n6\n4\n3 1:2\n6\n4\n", "8\n6\n4\n3\n6\n4\n"} {
		opts := descent.Options{Loss: loss.EpsilonInsensitive{Tube: 0.1}, Penalty: descent.C(1)}
		want := train(t, rows(t, content), opts).Fit().Objective
		opts.Kernel = descent.Linear
		expectNear(t, "the objective", train(t, rows(t, content), opts).Fit().Objective, want, 2e-4*want)
	}
	m := train(t, rows(t, strings.Repeat("1.5 1:3 2:3 3:3\n2.5 1:3 2:3 3:3\n0.5 1:3 2:3 3:3\n", 7)), descent.Options{Kernel: descent.Polynomial})
	expectNear(t, "the γ of a constant", m.Fit().Gamma, 1, 0)
}

func TestAKernelLeavesOutAClassOfNoWeight(t *testing.T) {
	const two = "a 1:1\na 1:2\nb 1:4\nb 1:2.5\n"
	opts := descent.Options{Kernel: descent.RBF}
	got := train(t, succeed(rows(t, "c 1:3\n"+two+"c 1:9\n").Weighted([]float64{0, 1, 1, 1, 1, 0})), opts)
	want := train(t, rows(t, two), opts)
	if support, _ := got.Support(); !slices.Equal(got.Classes(), []string{"a", "b"}) || slices.Min(support) < 1 {
		t.Fatalf("classes %v, support %v", got.Classes(), support)
	}
	expectSameScores(t, predictText(t, got, two), predictText(t, want, two), 1e-9)
}

func TestAKernelsDefaultsScaleWithTheTarget(t *testing.T) {
	x, y := cloud(rand.New(rand.NewPCG(1, 2)), 80, 2, 2, 0)
	fitted := func(scale float64) (descent.Fit, []descent.Prediction) {
		data := succeed(dataset.FromMatrix(x, dataset.Options{Labels: floats.ScaleTo(make([]float64, len(y)), scale, y)}))
		m := train(t, data, descent.Options{Kernel: descent.RBF, Tolerance: 1e-9})
		return m.Fit(), predict(t, m, data)
	}
	large, want := fitted(1)
	small, got := fitted(0.001)
	expectNear(t, "the tube", 1000*small.Tube, large.Tube, 1e-9)
	for i := range want {
		expectNear(t, "a prediction", 1000*got[i].Value, want[i].Value, 1e-4)
	}
}

// bands returns rows whose classes are bands of a curved score.
func bands(count, features, classes int) *dataset.Dataset {
	x, y := cloud(rand.New(rand.NewPCG(3, 4)), count, features, min(features, 12), 0)
	sorted := slices.Sorted(slices.Values(y))
	for i := range y {
		rank, _ := slices.BinarySearch(sorted, y[i])
		y[i] = float64(rank * classes / count)
	}
	return succeed(dataset.FromMatrix(x, dataset.Options{Labels: y}))
}

func TestACalibratedKernelPredictsItsLikeliestClass(t *testing.T) {
	for _, classes := range []int{2, 4} {
		data := bands(300, 2, classes)
		m := reloaded(t, train(t, data, descent.Options{Kernel: descent.RBF, Calibrate: true}))
		for _, p := range predict(t, m, data) {
			if p.Class != m.Classes()[floats.MaxIdx(p.Probabilities)] || math.Abs(floats.Sum(p.Probabilities)-1) > 1e-12 {
				t.Fatalf("%+v", p)
			}
		}
		if got, guess := evaluate(t, m, data)["log_loss"], math.Log(float64(classes)); got > 0.7*guess {
			t.Errorf("a log loss of %v, where a guess has %v", got, guess)
		}
	}
}

// Pairs of classes share a cache, in whatever order the threads come to it.
func TestAKernelsModelDoesNotDependOnTiming(t *testing.T) {
	data := bands(1200, 300, 6)
	var files [3]bytes.Buffer
	for k := range files {
		if err := train(t, data, descent.Options{Kernel: descent.RBF, Threads: 3}).Write(&files[k]); err != nil || !bytes.Equal(files[k].Bytes(), files[0].Bytes()) {
			t.Fatalf("fit %d differs from the first: %v", k, err)
		}
	}
}

// The squares of the board are too small for the default γ.
func TestTuningAKernelChoosesItsWidth(t *testing.T) {
	rng, lines := rand.New(rand.NewPCG(5, 6)), make([]string, 900)
	for i := range lines {
		a, b := 5*rng.Float64(), 5*rng.Float64()
		lines[i] = fmt.Sprintf("%d 1:%.3f 2:%.3f", (int(a)+int(b))%2, a, b)
	}
	data, opts := parse(t, lines[:600], datafile.Options{}), descent.Options{Kernel: descent.RBF}
	plain := train(t, data, opts)
	tuned, _ := tune(t, data, opts, descent.Search{})
	accuracy := func(m *descent.Model) float64 {
		return evaluate(t, m, parse(t, lines[600:], datafile.Options{Schema: m.Schema()}))["accuracy"]
	}
	if tuned.Fit().Gamma <= plain.Fit().Gamma || accuracy(tuned) < 0.85 || accuracy(plain) > 0.7 {
		t.Errorf("γ %v gives %v, and the default %v gives %v", tuned.Fit().Gamma, accuracy(tuned), plain.Fit().Gamma, accuracy(plain))
	}
}

func TestAKernelReportsItsProgressAndCanBeStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var shares []float64
	_, _, err := descent.Train(ctx, bands(3000, 4, 2), descent.Options{Kernel: descent.RBF, Progress: func(p descent.Progress) {
		if shares = append(shares, p.Done); len(shares) == 3 {
			stop()
		}
	}})
	if !errors.Is(err, context.Canceled) || len(shares) > 4 || shares[2] <= 0 || shares[2] > 0.7 {
		t.Errorf("error %v after %v", err, shares)
	}
}

func TestWhatAKernelRefuses(t *testing.T) {
	data := rows(t, exclusiveOr)
	for want, opts := range map[string]descent.Options{
		"L1 is not available":          {Kernel: descent.RBF, Penalty: descent.L1(1)},
		"NoIntercept is not available": {Kernel: descent.RBF, NoIntercept: true},
		"not logistic":                 {Kernel: descent.RBF, Loss: loss.Logistic{}},
		"Gamma is for":                 {Gamma: 1},
		"Degree is for":                {Kernel: descent.RBF, Degree: 2},
		"not convex":                   {Kernel: descent.Polynomial, Coef0: -1},
		"below infinity":               {Kernel: descent.RBF, Penalty: descent.C(math.Inf(1))},
		`not "sigmoid"`:                {Kernel: "sigmoid"},
	} {
		if _, _, err := descent.Train(t.Context(), data, opts); !errors.Is(err, descent.ErrOptions) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, _, err := descent.Train(t.Context(), rows(t, strings.Repeat(exclusiveOr, 125_001)), descent.Options{Kernel: descent.RBF}); err == nil || !strings.Contains(err.Error(), "Tune with no kernel") {
		t.Errorf("too many rows: %v", err)
	}
	if _, err := train(t, data, descent.Options{Kernel: descent.RBF}).Coefficients(0); err == nil {
		t.Error("a kernel's model has coefficients")
	}
}
