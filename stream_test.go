package descent_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

func learn(t *testing.T, rows []string, opts descent.Options) (*descent.Model, error) {
	t.Helper()
	var read datafile.Options
	if opts.Start != nil {
		read.Schema = opts.Start.Schema()
	}
	learner, err := descent.NewLearner(opts)
	if err == nil {
		err = datafile.Stream(t.Context(), []string{testenv.File(t, strings.Join(rows, "\n"))}, read, learner.Learn)
	}
	if err != nil {
		t.Fatal(err)
	}
	return learner.Model()
}

func predictions(t *testing.T, m *descent.Model, rows ...string) []descent.Prediction {
	t.Helper()
	data, err := testenv.Read(t, strings.Join(rows, "\n"), datafile.Options{Schema: m.Schema(), Unlabelled: true})
	if err != nil {
		t.Fatal(err)
	}
	made, err := m.Predict(data)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func generate(n int, row func(random *rand.Rand, i int) string) []string {
	random, rows := rand.New(rand.NewPCG(6, 6)), make([]string, n)
	for i := range rows {
		rows[i] = row(random, i)
	}
	return rows
}

// The noise is 1, so no model's mean loss can be far below ½.
func TestAStreamNearsTheBestLossInAnyUnits(t *testing.T) {
	var losses []float64
	for _, unit := range []float64{1, 1e6} {
		m, err := learn(t, generate(20_000, func(random *rand.Rand, _ int) string {
			a, b := random.NormFloat64(), random.NormFloat64()
			return fmt.Sprintf("%v | a:%v b:%v", (5+3*a-2*b+random.NormFloat64())*unit, a*unit, b/unit)
		}), descent.Options{})
		if err != nil {
			t.Fatal(err)
		}
		losses = append(losses, *m.Fit().ProgressiveLoss/unit/unit)
		if got := predictions(t, m, fmt.Sprintf("| a:%v b:%v", unit, 2/unit))[0].Value / unit; math.Abs(got-4) > 0.1 {
			t.Errorf("in units of %v it predicts %v for 4", unit, got)
		}
	}
	if losses[0] < 0.48 || losses[0] > 0.53 || math.Abs(losses[0]-losses[1]) > 1e-4 {
		t.Errorf("progressive losses %v", losses)
	}
}

func TestRandomLabelsCannotBeForetold(t *testing.T) {
	m, err := learn(t, generate(5000, func(random *rand.Rand, i int) string { return fmt.Sprintf("%d | row%d", random.IntN(2), i) }), descent.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := *m.Fit().ProgressiveLoss; got < math.Ln2-0.002 || got > math.Ln2+0.02 {
		t.Errorf("progressive loss %v", got)
	}
}

func TestTwoStreamsInTurnAreOne(t *testing.T) {
	for _, opts := range []descent.Options{{ClassWeights: map[string]float64{"y": 3}}, {Loss: loss.Hinge{}, Penalty: descent.L2(1e-3)}} {
		rows := generate(6000, func(random *rand.Rand, i int) string {
			class := random.IntN(2 + i/5400) // the third comes late
			return fmt.Sprintf("%s | sign%d x:%v", []string{"z", "y", "x"}[class], class, random.Float64())
		})
		whole, err := learn(t, rows, opts)
		start, errStart := learn(t, rows[:2500], opts)
		if err != nil || errStart != nil {
			t.Fatal(err, errStart)
		}
		joined, err := learn(t, rows[2500:], descent.Options{Start: start})
		if err != nil {
			t.Fatal(err)
		}
		probes := []string{"| sign2 x:0.5", "| sign1 x:0.5", "| sign0 x:0.5"}
		want := predictions(t, whole, probes...)
		for k, got := range predictions(t, joined, probes...) {
			if got.Class != whole.Classes()[k] || math.Abs(got.Scores[k]-want[k].Scores[k]) > 1e-4 {
				t.Errorf("%v: got %+v, want %+v", opts.Loss, got, want[k])
			}
		}
	}
}

func TestASortedStreamIsRefusedAndARareClassIsNot(t *testing.T) {
	rows := generate(20_000, func(random *rand.Rand, _ int) string { return fmt.Sprintf("%d | a", 1-min(1, random.IntN(2000))) })
	if _, err := learn(t, rows, descent.Options{}); err != nil {
		t.Error(err)
	}
	rows = slices.Sorted(slices.Values(append(rows, slices.Repeat([]string{"1 | a"}, 20)...)))
	if _, err := learn(t, rows, descent.Options{}); !errors.Is(err, descent.ErrSorted) {
		t.Errorf("got %v", err)
	}
}

func TestOneClassCannotUndoAModelOfTwo(t *testing.T) {
	start, err := learn(t, slices.Repeat([]string{"0 | a", "1 | b"}, 500), descent.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := learn(t, slices.Repeat([]string{"1 | b"}, 500), descent.Options{Start: start}); !errors.Is(err, descent.ErrSorted) {
		t.Errorf("got %v", err)
	}
}

func TestAColumnThatStartsEmptyMayBeNumbers(t *testing.T) {
	m, err := learn(t, append([]string{"x,y"}, generate(4000, func(random *rand.Rand, i int) string {
		x := random.NormFloat64()
		return map[bool]string{true: fmt.Sprint(x)}[i > 1200] + "," + fmt.Sprint(x > 0)
	})...), descent.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := predictions(t, m, "x", "0.4321", "-0.4321"); got[0].Class != "true" || got[1].Class != "false" {
		t.Errorf("got %+v", got)
	}
}

// A stream hashes short names by a faster route than long lines' ends do.
func TestHashingDoesNotDependOnWhereANameStands(t *testing.T) {
	names := strings.Fields("a bb:1 c:1.0 seven77 eight888 é d:2 e:x f:1x g:10 a-long-name h:1 i")
	rows := generate(300, func(random *rand.Rand, _ int) string {
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		return fmt.Sprintf("%d |n %s|m k\tl  m:1", random.IntN(2), strings.Join(names, " "))
	})
	if m, err := learn(t, rows, descent.Options{}); err != nil || m.Fit().Features != len(names)+3 {
		t.Errorf("%d features, error %v", m.Fit().Features, err)
	}
}
