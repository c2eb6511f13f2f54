package descent_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

func checkOrder(t *testing.T, rows []string, opts descent.Options) error {
	t.Helper()
	learner, err := descent.NewLearner(opts)
	if err == nil {
		err = datafile.Stream(t.Context(), []string{testenv.File(t, strings.Join(rows, "\n"))}, datafile.Options{}, learner.Learn)
	}
	if err != nil {
		t.Fatal(err)
	}
	return learner.CheckOrder()
}

// Each label follows a feature, and a level that the features do not show.
func TestOnlyAnOrderThatSpoilsTheModelIsReported(t *testing.T) {
	const n = 12_000
	number := func(signal float64) any { return signal }
	sign := func(signal float64) any { return signal > 0 }
	tasks := map[string]struct {
		loss  loss.Loss
		label func(signal float64) any
	}{
		"squared":  {loss.Squared{}, number},
		"absolute": {loss.Absolute{}, number},
		"poisson":  {loss.Poisson{}, func(signal float64) any { return math.Round(20 * math.Exp(signal/8)) }},
		"logistic": {loss.Logistic{}, sign},
		"hinge":    {loss.Hinge{}, sign},
		"softmax":  {loss.Logistic{}, func(signal float64) any { return max(-1, min(1, int(signal))) }},
	}
	levels := map[string]struct {
		at     func(time float64) float64
		spoils bool
	}{
		"steady":      {func(float64) float64 { return 0 }, false},
		"mild drift":  {func(time float64) float64 { return 0.7 * time }, false},
		"rising":      {func(time float64) float64 { return 8*time - 4 }, true},
		"rising runs": {func(time float64) float64 { return 8*math.Mod(2*time, 1) - 4 }, true},
	}
	for taskName, task := range tasks {
		for levelName, level := range levels {
			rows := generate(n, func(random *rand.Rand, i int) string {
				x := random.NormFloat64()
				return fmt.Sprintf("%v | x:%.4f", task.label(2*x+level.at(float64(i)/n)+0.5*random.NormFloat64()), x)
			})
			opts := descent.Options{Loss: task.loss}
			if err := checkOrder(t, rows, opts); errors.Is(err, descent.ErrForgotten) != level.spoils {
				t.Errorf("%s, %s: got %v", taskName, levelName, err)
			}
			rand.New(rand.NewPCG(7, 7)).Shuffle(n, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			if err := checkOrder(t, rows, opts); err != nil {
				t.Errorf("%s, %s, shuffled: %v", taskName, levelName, err)
			}
		}
	}
}
