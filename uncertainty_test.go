package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

// A family draws a target, given its true score.
type family struct {
	name string
	loss loss.Loss
	draw func(score float64, r *rand.Rand) float64
}

var families = []family{
	{"normal", loss.Squared{}, func(s float64, r *rand.Rand) float64 { return s + r.NormFloat64() }},
	{"skewed", loss.Squared{}, func(s float64, r *rand.Rand) float64 { return s + math.Exp(r.NormFloat64()) }},
	{"poisson", loss.Poisson{}, func(s float64, r *rand.Rand) float64 { return distuv.Poisson{Lambda: math.Exp(s), Src: r}.Rand() }},
	{"gamma", loss.Gamma{}, func(s float64, r *rand.Rand) float64 { return math.Exp(s) * r.ExpFloat64() }},
	{"tweedie", loss.Tweedie{}, func(s float64, r *rand.Rand) (sum float64) { // √μ claims, each of about √μ
		for range int(distuv.Poisson{Lambda: math.Exp(s / 2), Src: r}.Rand()) {
			sum += math.Exp(s/2) * r.ExpFloat64()
		}
		return sum
	}},
	{"logistic", loss.Logistic{}, func(s float64, r *rand.Rand) float64 { return math.Floor(r.Float64() + 1/(1+math.Exp(-s))) }},
}

const trueWeight = 0.5

func (f family) sample(r *rand.Rand, rows int, schema dataset.Schema) (*dataset.Dataset, []float64) {
	opts := dataset.Options{Schema: schema}
	x := dataset.Dense[float64]{Rows: rows, Columns: 2, Values: naive.Normals(r, 2*rows)}
	for i := range rows {
		opts.Offsets = append(opts.Offsets, r.Float64())
		opts.Labels = append(opts.Labels, f.draw(trueWeight*x.Values[2*i]+opts.Offsets[i], r))
	}
	return succeed(dataset.FromMatrix(x, opts)), opts.Labels
}

func TestIntervalsForAWeightCoverAtTheirRate(t *testing.T) {
	const trials = 600
	for _, f := range families {
		r, covered := rand.New(rand.NewPCG(1, 17)), 0.0
		for range trials {
			data, _ := f.sample(r, 300, nil)
			m := train(t, data, descent.Options{Loss: f.loss, Penalty: descent.L2(0), Threads: 1})
			if e := succeed(m.Inference()).Estimates[1]; e.Low <= trueWeight && trueWeight <= e.High {
				covered++
			}
		}
		t.Logf("%s: %.3f", f.name, covered/trials)
		expectNear(t, f.name+" coverage", covered/trials, 0.95, 3*math.Sqrt(0.95*0.05/trials))
	}
}

func TestIntervalsForAPredictionCoverAtTheirRate(t *testing.T) {
	const trials, rows, later = 25, 399, 1000
	for _, f := range families[:len(families)-1] {
		r, covered := rand.New(rand.NewPCG(2, 17)), 0.0
		for range trials {
			data, _ := f.sample(r, rows, nil)
			m, _ := tune(t, data, descent.Options{Loss: f.loss}, descent.Search{})
			m = reloaded(t, m)
			test, targets := f.sample(r, later, m.Schema())
			for i, p := range predict(t, m, test) {
				if lower, upper, err := m.Interval(p.Value, 0.9); err == nil && lower <= targets[i] && targets[i] <= upper {
					covered += 1.0 / trials / later
				}
			}
		}
		t.Logf("%s: %.3f", f.name, covered)
		expectNear(t, f.name+" coverage", covered, 0.9, 3*math.Sqrt(0.9*0.1*(1.0/rows+1.0/later)/trials))
	}
}

func TestStandardErrorsAreRefusedPastTheLimit(t *testing.T) {
	rows := generate(3000, func(r *rand.Rand, i int) string { return fmt.Sprintf("%v %d:1", r.NormFloat64(), 1+i%1001) })
	m := train(t, parse(t, rows, datafile.Options{}), descent.Options{Penalty: descent.L2(0)})
	if _, err := reloaded(t, m).Inference(); err == nil || !strings.Contains(err.Error(), "the limit is 1,000") {
		t.Errorf("got %v", err)
	}
}

// The truth falls in places, and has a pair that would reverse it.
func TestAColumnWithASignStaysMonotone(t *testing.T) {
	rows := tableOf(4, 2000, 4, func(x []float64, r *rand.Rand) any {
		return math.Sin(3*x[0]) + x[0] + 2*x[0]*x[2] + math.Abs(x[1]) + x[2]*x[3] + 0.1*r.NormFloat64()
	})
	for _, l := range []loss.Loss{loss.Squared{}, loss.Absolute{}} {
		opts := descent.Options{Loss: l, Increasing: []string{"x0"}, Decreasing: []string{"x1"}}
		named := train(t, parse(t, rows, datafile.Options{Expand: []string{"all"}}), opts)
		tuned, _ := tune(t, parse(t, rows, datafile.Options{}), opts, descent.Search{})
		for _, m := range []*descent.Model{reloaded(t, named), tuned} {
			if curve := effectNamed(t, m, "x1"); !m.Fit().Converged || !(curve.Values[0][0] > 0.3) {
				t.Errorf("%s: the fit is %+v, and the curve %v", l.Name(), m.Fit(), curve.Values)
			}
			expectMonotone(t, m, "x0", 1)
			expectMonotone(t, m, "x1", -1)
		}
	}
}

func expectMonotone(t *testing.T, m *descent.Model, column string, sign float64) {
	t.Helper()
	for _, others := range []string{"-0.9", "0.2", "0.9"} {
		record, last := map[string]string{"x0": others, "x1": others, "x2": others, "x3": others}, math.Inf(-1)
		for x := -3.0; x < 3; x += 0.01 {
			var p descent.Prediction
			record[column] = strconv.FormatFloat(x, 'f', 2, 64)
			if err := m.PredictRecord(&p, record); err != nil || sign*p.Value < last {
				t.Fatalf("at %v the prediction moves the wrong way (error %v)", record, err)
			}
			last = sign * p.Value
		}
	}
}

func TestARecordHasItsExposure(t *testing.T) {
	m := train(t, readText(t, "x,years,y\n1,2,6\n1,1,3\n2,1,1\n2,4,4\n", datafile.Options{Exposure: "years"}), descent.Options{Penalty: descent.L2(0)})
	var p descent.Prediction
	if err := m.PredictRecord(&p, map[string]string{"x": "1", "Years": "10"}); err != nil {
		t.Fatal(err)
	}
	expectNear(t, "the count", p.Value, 30, 1e-5)
	if err := m.PredictRecord(&p, map[string]string{"x": "1"}); err == nil {
		t.Error("a record with no exposure has a prediction")
	}
}

// A curve's features are collinear, and with no penalty nothing holds them apart.
func TestSignsAndCurvesNeedNoPenalty(t *testing.T) {
	data := readFile(t, testenv.Data(t, "tables/diamonds.csv"), datafile.Options{Target: "price", Expand: []string{"curves"}})
	data = data.Subset(func(row int) bool { return row%18 == 0 })
	free := train(t, data, descent.Options{Penalty: descent.L2(1e-8)}).Fit()
	signed := train(t, data, descent.Options{Penalty: descent.L2(0), Increasing: []string{"carat"}}).Fit()
	if !signed.Converged || signed.Objective > 1.05*free.Objective {
		t.Errorf("the objective is %v, and with no sign %v; converged: %t", signed.Objective, free.Objective, signed.Converged)
	}
}

func TestALargeConstantInAColumnChangesNoStandardError(t *testing.T) {
	var estimates []descent.Estimate
	for _, constant := range []float64{0, 1e9} {
		rows := generate(200, func(r *rand.Rand, i int) string {
			return fmt.Sprintf("%v,%.0f", float64(i%7)+r.NormFloat64(), constant+float64(i%7))
		})
		m := train(t, parse(t, append([]string{"y,x"}, rows...), datafile.Options{NoScale: true}), descent.Options{Penalty: descent.L2(0)})
		estimates = append(estimates, succeed(m.Inference()).Estimates...)
	}
	expectNear(t, "the error", estimates[3].StandardError, estimates[1].StandardError, 1e-9)
	expectNear(t, "the intercept's", estimates[2].StandardError/1e9, estimates[1].StandardError, 1e-9)
}

func TestEveryWayOfFittingAmountsIsFreeOfTheirUnit(t *testing.T) {
	for _, l := range []loss.Loss{loss.Gamma{}, loss.Tweedie{}} {
		for _, unit := range []float64{1e-12, 1e9} {
			rows := generate(3000, func(r *rand.Rand, _ int) string {
				x := r.NormFloat64()
				return fmt.Sprintf("%v 1:%v", unit*math.Exp(x/2)*r.ExpFloat64(), x)
			})
			streamed := succeed(learn(t, rows, descent.Options{Loss: l}))
			stepped, _, err := descent.Train(t.Context(), parse(t, rows, datafile.Options{}), descent.Options{Loss: l, Solver: descent.ASGD{}})
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range []*descent.Model{streamed, stepped} {
				expectNear(t, l.Name(), predictions(t, m, "1 1:1")[0].Value/unit, math.Exp(0.5), 0.25)
			}
		}
	}
}
