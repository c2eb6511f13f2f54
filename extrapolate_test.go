package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/testkit/naive"
)

// table returns a header and a given number of rows.
func table(seed uint64, header string, rows int, row func(r *rand.Rand, i int) string) []string {
	r, lines := rand.New(rand.NewPCG(seed, 20)), []string{header}
	for i := range rows {
		lines = append(lines, row(r, i))
	}
	return lines
}

func tuneTable(t *testing.T, rows []string) *descent.Model {
	t.Helper()
	m, _ := tune(t, parse(t, rows, datafile.Options{}), descent.Options{}, descent.Search{})
	return reloaded(t, m)
}

// predictCells takes the names and the cells of a record in turn.
func predictCells(t *testing.T, m *descent.Model, namesAndCells ...string) (p descent.Prediction) {
	t.Helper()
	record := map[string]string{}
	for pair := range slices.Chunk(namesAndCells, 2) {
		record[pair[0]] = pair[1]
	}
	if err := m.PredictRecord(&p, record); err != nil {
		t.Fatal(err)
	}
	return p
}

func curveTable(seed uint64, truth func(x float64) float64) []string {
	return table(seed, "x,y", 3000, func(r *rand.Rand, _ int) string {
		x := 10 * r.Float64()
		return fmt.Sprintf("%.3f,%.3f", x, truth(x)+0.3*r.NormFloat64())
	})
}

func TestBeyondItsKnotsACurveKeepsItsDirectionOrStaysLevel(t *testing.T) {
	for seed := range uint64(4) {
		levelling := tuneTable(t, curveTable(seed, func(x float64) float64 { return 10 * (1 - math.Exp(-x)) }))
		expectNear(t, "a curve that has levelled", predictCells(t, levelling, "x", "20").Value, 10, 0.4)
		if below := predictCells(t, levelling, "x", "-3").Value; below > 0.5 {
			t.Errorf("a curve that falls towards 0 turns round, to %v", below)
		}

		hump := tuneTable(t, curveTable(seed, func(x float64) float64 { return 8 - math.Abs(x-8) }))
		if beyond := predictCells(t, hump, "x", "20").Value; beyond > 6.3 {
			t.Errorf("a curve that ends falling rises to %v", beyond)
		}

		line := train(t, parse(t, curveTable(seed, func(x float64) float64 { return 2 * x }), datafile.Options{Expand: []string{"curves"}}), descent.Options{})
		expectNear(t, "a straight line", predictCells(t, line, "x", "20").Value, 40, 1.5)
		expectNear(t, "a straight line", predictCells(t, line, "x", "-10").Value, -20, 1.5)
	}
}

func TestAFirstMissingCellHasItsColumnsMeanEffect(t *testing.T) {
	curved := tuneTable(t, curveTable(1, func(x float64) float64 { return math.Exp(x / 2) }))
	expectNear(t, "the mean of e^(x/2)", predictCells(t, curved, "x", "").Value, (math.Exp(5)-1)/5, 1.5)

	paired := tuneTable(t, table(2, "x,z,plan,y", 6000, func(r *rand.Rand, _ int) string {
		x, z, plan, bonus := r.Float64(), r.Float64(), "basic", 0.0
		if r.IntN(10) == 0 {
			plan, bonus = "gold", 10
		}
		return fmt.Sprintf("%.3f,%.3f,%s,%.3f", x, z, plan, 12*x*x*z+bonus+0.2*r.NormFloat64())
	}))
	expectNear(t, "with x missing", predictCells(t, paired, "x", "", "z", "0.9", "plan", "basic").Value, 12*0.9/3, 0.2)
	expectNear(t, "with both missing", predictCells(t, paired, "x", "NA", "z", "", "plan", "basic").Value, 2, 0.2)
	expectNear(t, "with the plan missing", predictCells(t, paired, "x", "0.5", "z", "0.5", "plan", "").Value, 1.5+1, 0.2)
}

func day(i int) string { return time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

func TestATrendThatHasEndedStaysLevel(t *testing.T) {
	for seed, rising := range []int{500, 500, 800, 1050} { // no fold learns from the last one's plateau
		m := tuneTable(t, table(uint64(seed), "day,y", 1300, func(r *rand.Rand, i int) string {
			return fmt.Sprintf("%s,%.2f", day(i), 50+50*min(1, float64(i)/float64(rising))+3*r.NormFloat64())
		}))
		expectNear(t, "sales 200 days later", predictCells(t, m, "day", day(1500)).Value, 100, 3)
	}
}

func TestACalendarHasTheHourAsWritten(t *testing.T) {
	stamp := func(day, hour int) string {
		zone := time.FixedZone("", 3600*(1+day/90%2))
		return time.Date(2023, 1, 1+day, hour, 0, 0, 0, zone).Format(time.RFC3339)
	}
	rows := table(1, "when,y", 4000, func(r *rand.Rand, _ int) string {
		hour := r.IntN(24)
		return fmt.Sprintf("%s,%.2f", stamp(r.IntN(360), hour), map[int]float64{8: 10}[hour]+r.NormFloat64())
	})
	data := parse(t, rows, datafile.Options{})
	tuned, _ := tune(t, data, descent.Options{}, descent.Search{})
	named := train(t, parse(t, rows, datafile.Options{Expand: []string{"calendar"}}), descent.Options{})
	for _, m := range []*descent.Model{tuned, named} {
		for _, day := range []int{10, 100} {
			expectNear(t, "the peak", predictCells(t, reloaded(t, m), "when", stamp(day, 8)).Value, 10, 0.7)
			expectNear(t, "an hour later", predictCells(t, reloaded(t, m), "when", stamp(day, 9)).Value, 0, 0.7)
		}
	}
	expectNear(t, "the error on its own rows", evaluate(t, tuned, data)["rmse"], 1, 0.05)

	// A trend is still of the instant.
	plain := train(t, data, descent.Options{})
	expectNear(t, "the same instant", predictCells(t, plain, "when", "2023-05-01T12:00:00+02:00").Value, predictCells(t, plain, "when", "2023-05-01T10:00:00Z").Value, 1e-12)
}

func TestWholeNumbersAreTriedAsCodes(t *testing.T) {
	effects := naive.Normals(rand.New(rand.NewPCG(1, 1)), 300)
	stores := func(seed uint64, effectOf func(store int) float64) []string {
		return table(seed, "store,x,y", 9000, func(r *rand.Rand, _ int) string {
			store, x := r.IntN(300), r.NormFloat64()
			return fmt.Sprintf("%d,%.3f,%.3f", 100+store, x, 2*effectOf(store)+x+r.NormFloat64())
		})
	}
	own := func(store int) float64 { return effects[store] }
	m := tuneTable(t, stores(1, own))
	expectNear(t, "R²", evaluate(t, m, parse(t, stores(2, own), datafile.Options{Schema: m.Schema()}))["r2"], 5.0/6, 0.04)
	expectNear(t, "a new store", predictCells(t, m, "store", "400", "x", "0").Value, 0, 1.5)
	if e := effectNamed(t, m, "store (codes)"); e.Kind != "codes" || len(e.Axes[0].Labels) != 300 || e.Axes[0].Labels[7] != strconv.Itoa(107) {
		t.Errorf("the effect is %+v", e)
	}

	smooth := tuneTable(t, stores(3, func(store int) float64 { return math.Sin(float64(store) / 50) }))
	if kept := effectsOfKind(smooth, "codes"); kept != nil {
		t.Errorf("a smooth effect was given %v", kept)
	}
}

func TestARecordsFarAndUnknownCellsAreNamed(t *testing.T) {
	m := tuneTable(t, curveTable(1, math.Sqrt))
	if near, far := predictCells(t, m, "x", "10.1").Far, predictCells(t, m, "x", "75").Far; near != nil || !slices.Equal(far, []string{"x"}) {
		t.Errorf("10.1 has %v, and 75 has %v", near, far)
	}
	for _, opts := range []datafile.Options{{}, {HashBits: 18}} {
		m = train(t, parse(t, []string{"1 |a x y", "-1 |a z"}, opts), descent.Options{})
		if unseen := predictCells(t, m, "a^x", "1", "x", "1", "b^z", "").Unseen; !slices.Equal(unseen, []string{"b^z", "x"}) {
			t.Errorf("%+v: the unknown keys are %v", opts, unseen)
		}
	}
}
