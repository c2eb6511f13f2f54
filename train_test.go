package descent_test

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

func readFile(t *testing.T, path string, opts datafile.Options) *dataset.Dataset {
	t.Helper()
	data, err := datafile.Read(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readText(t *testing.T, text string, opts datafile.Options) *dataset.Dataset {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return readFile(t, path, opts)
}

func rows(t *testing.T, text string) *dataset.Dataset {
	t.Helper()
	return readText(t, text, datafile.Options{})
}

func train(t *testing.T, data *dataset.Dataset, opts descent.Options) *descent.Model {
	t.Helper()
	m, fit, err := descent.Train(t.Context(), data, opts)
	if err != nil || !fit.Converged {
		t.Fatalf("converged %v, error %v", fit.Converged, err)
	}
	return m
}

func evaluate(t *testing.T, m *descent.Model, data *dataset.Dataset) map[string]float64 {
	t.Helper()
	metrics, err := m.Evaluate(data)
	if err != nil {
		t.Fatal(err)
	}
	return metrics.Values
}

func weight(m *descent.Model, feature string) float64 { return maps.Collect(m.Weights(0))[feature] }

func expectNear(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %.10g, want %.10g", what, got, want)
	}
}

var classLosses = []loss.Loss{loss.Logistic{}, loss.Hinge{}, loss.SquaredHinge{}}

func TestTheInterceptIsNotPenalised(t *testing.T) {
	data := rows(t, "0 1:100\n0 1:101\n1 1:102\n1 1:103")
	for _, l := range []loss.Loss{nil, loss.SquaredHinge{}} {
		m := train(t, data, descent.Options{Loss: l})
		expectNear(t, "the boundary", -m.Intercepts()[0]/weight(m, "1"), 101.5, 1e-4)
	}
}

func TestNoPenalty(t *testing.T) {
	// The odds are 1:2 where x = 0 and 3:1 where x = 1.
	m := train(t, rows(t, "1\n0\n0\n1 1:1\n1 1:1\n1 1:1\n0 1:1"), descent.Options{Penalty: descent.L2(0)})
	expectNear(t, "b", m.Intercepts()[0], math.Log(0.5), 1e-6)
	expectNear(t, "w", weight(m, "1"), math.Log(6), 1e-6)

	_, _, err := descent.Train(t.Context(), rows(t, "0 1:1\n0 1:2\n1 1:3"), descent.Options{Penalty: descent.L2(0)})
	if !errors.Is(err, descent.ErrSeparable) {
		t.Errorf("separable classes: got %v", err)
	}
	if m := train(t, rows(t, "0\n1\n1 1:1"), descent.Options{Penalty: descent.L2(0)}); !m.Fit().Receding {
		t.Error("a feature that separates one row goes unreported")
	}
}

func TestAWeightIsSoManyCopies(t *testing.T) {
	const rest = "0 1:1 2:1\n1 1:-1\n0 2:2\n"
	weighted, err := rows(t, "1 1:2\n0 1:9\n"+rest).Weighted([]float64{3, 0, 1, 1, 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range classLosses {
		a := train(t, weighted, descent.Options{Loss: l})
		b := train(t, rows(t, strings.Repeat("1 1:2\n", 3)+rest), descent.Options{Loss: l})
		expectNear(t, l.Name()+" objective", a.Fit().Objective, b.Fit().Objective, 1e-9)
		expectNear(t, l.Name()+" weight", weight(a, "2"), weight(b, "2"), 1e-5)
	}
}

func TestOrderOfRowsDoesNotMatter(t *testing.T) {
	for _, l := range classLosses {
		p := naive.Random(rand.New(rand.NewPCG(1, 1)), naive.Shape{Rows: 3000, Features: 1000, Density: 0.02, Loss: l})
		shuffled := train(t, p.Dataset(), descent.Options{Loss: l}).Fit().Objective
		for i, next := 0, 0; i < len(p.Y); i++ {
			if p.Y[i] < 0 {
				p.X[i], p.X[next], p.Y[i], p.Y[next] = p.X[next], p.X[i], p.Y[next], p.Y[i]
				next++
			}
		}
		sorted := train(t, p.Dataset(), descent.Options{Loss: l}).Fit().Objective
		expectNear(t, l.Name()+" objective", sorted, shuffled, descent.DefaultTolerance*shuffled)
	}
}

func TestRunsAreRepeatable(t *testing.T) {
	data := naive.Random(rand.New(rand.NewPCG(2, 2)), naive.Shape{Rows: 9000, Features: 60, Density: 0.2, Loss: loss.Hinge{}}).Dataset()
	for _, lambda := range []float64{1e-2, 1e-6} {
		var files [2]bytes.Buffer
		for k := range files {
			if err := train(t, data, descent.Options{Penalty: descent.L2(lambda), Threads: 3}).Write(&files[k]); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
			t.Errorf("λ = %g: two runs differ", lambda)
		}
	}
}

func TestMemoryFollowsTheFeaturesInUse(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := train(t, readText(t, "1 2000000000:1\n-1 1:1", datafile.Options{Threads: 2}), descent.Options{})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 || weight(m, "2000000000") <= 0 {
		t.Errorf("it took %d bytes, for the weights %v", used, maps.Collect(m.Weights(0)))
	}
}

func TestScoringNeedsTheModelsSchema(t *testing.T) {
	m := train(t, rows(t, "1 5:1\n-1 9:1"), descent.Options{})
	if _, err := m.Predict(rows(t, "1 9:1 7:1")); err == nil {
		t.Error("rows of another schema are scored")
	}
	got, err := m.Predict(readText(t, "1 9:1\n1 0:4 7:3 9:1 99999:2", datafile.Options{Schema: m.Schema()}))
	if err != nil || got[0].Class != "-1" || !slices.Equal(got[0].Scores, got[1].Scores) {
		t.Errorf("unseen features change a score: %v, error %v", got, err)
	}
}

// The scores rise with x, and the boundary is at 0.
func TestClassMetrics(t *testing.T) {
	m := train(t, rows(t, "1 1:1\n-1 1:-1"), descent.Options{NoIntercept: true})
	got := evaluate(t, m, readText(t, "1 1:2\n1 1:1\n-1 1:1\n1 1:-1\n-1 1:-2\n1 1:-3", datafile.Options{Schema: m.Schema()}))
	logLoss := 0.0
	for _, margin := range []float64{2, 1, -1, -1, 2, -3} {
		logLoss += math.Log1p(math.Exp(-margin*weight(m, "1"))) / 6
	}
	for name, want := range map[string]float64{
		"accuracy": 3. / 6, "auc": 4.5 / 8, "precision": 2. / 3, "recall": 2. / 4, "f1": 4. / 7, "log_loss": logLoss,
	} {
		expectNear(t, name, got[name], want, 1e-12)
	}
}

// The figures are those of scikit-learn 1.9.1's LogisticRegression(C=1, solver="newton-cholesky", tol=1e-10).
func TestA9a(t *testing.T) {
	m := train(t, readFile(t, testenv.Data(t, "libsvm/a9a"), datafile.Options{}), descent.Options{})
	expectNear(t, "the objective", m.Fit().Objective, 0.32334917, 0.32334917*descent.DefaultTolerance)
	test := readFile(t, testenv.Data(t, "libsvm/a9a.t"), datafile.Options{Schema: m.Schema()})
	expectNear(t, "the accuracy", evaluate(t, m, test)["accuracy"], 0.84976, 0.0005)
}
