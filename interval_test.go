package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/loss"
)

// coverage returns 1 for each row of a table whose last cell is within its 90% interval, and 0 for the others.
func coverage(t *testing.T, m *descent.Model, rows []string) (covered []float64) {
	t.Helper()
	for i, p := range predict(t, m, parse(t, rows, datafile.Options{Schema: m.Schema()})) {
		lower, upper, err := m.IntervalOf(p, 0.9)
		if err != nil {
			t.Fatal(err)
		}
		y := succeed(strconv.ParseFloat(rows[i+1][strings.LastIndex(rows[i+1], ",")+1:], 64))
		if covered = append(covered, 0); lower <= y && y <= upper {
			covered[i] = 1
		}
	}
	return covered
}

func TestAnIntervalCoversEachFifthAndEachCategory(t *testing.T) {
	for _, c := range []struct {
		name string
		loss loss.Loss
		draw func(r *rand.Rand, x float64, kind int) float64
	}{
		{"constant", nil, func(r *rand.Rand, x float64, kind int) float64 { return 10*x + float64(kind) + r.NormFloat64() }},
		{"20% of a price", nil, func(r *rand.Rand, x float64, kind int) float64 {
			return 10 * math.Pow(100, x) * (1 + 0.2*float64(kind)) * math.Exp(0.2*r.NormFloat64())
		}},
		{"by category", nil, func(r *rand.Rand, x float64, kind int) float64 {
			return 10*x + math.Pow(3, float64(kind))*r.NormFloat64()
		}},
		{"skewed and growing", nil, func(r *rand.Rand, x float64, kind int) float64 {
			return 10*x - 5 + float64(kind) + (0.2+3*x)*r.ExpFloat64()
		}},
		{"heavy tails", loss.Huber{}, func(r *rand.Rand, x float64, kind int) float64 {
			return 10*x + float64(1+kind)*distuv.StudentsT{Sigma: 1, Nu: 2, Src: r}.Rand()
		}},
		{"overdispersed counts", loss.Poisson{}, func(r *rand.Rand, x float64, kind int) float64 {
			return distuv.Poisson{Lambda: math.Exp(2+3*x+0.3*float64(kind)) * distuv.Gamma{Alpha: 5, Beta: 5, Src: r}.Rand(), Src: r}.Rand()
		}},
	} {
		for seed := range uint64(2) {
			rows := table(seed, "kind,x,y", 26_000, func(r *rand.Rand, _ int) string {
				x, kind := r.Float64(), min(r.IntN(5), 2)
				return fmt.Sprintf("%c,%.4f,%.4f", 'a'+kind, x, c.draw(r, x, kind))
			})
			m, _ := tune(t, parse(t, rows[:6001], datafile.Options{}), descent.Options{Loss: c.loss}, descent.Search{})
			later := slices.Concat(rows[:1], rows[6001:])
			shares := coverageByPart(t, reloaded(t, m), later)
			t.Logf("%s: %.3f", c.name, shares)
			if floats.Min(shares) < 0.85 || floats.Max(shares) > 0.95 {
				t.Errorf("%s: the fifths and the categories have %.3f", c.name, shares)
			}
		}
	}
}

// coverageByPart returns that of each fifth of the predictions, and then of the rows that start with a, b and c.
func coverageByPart(t *testing.T, m *descent.Model, rows []string) (shares []float64) {
	covered := coverage(t, m, rows)
	values, order := make([]float64, len(covered)), make([]int, len(covered))
	for i, p := range predict(t, m, parse(t, rows, datafile.Options{Schema: m.Schema()})) {
		values[i] = p.Value
	}
	floats.Argsort(values, order)
	parts := make([][]float64, 8)
	for rank, i := range order {
		for _, part := range []int{5 * rank / len(order), 5 + int(rows[i+1][0]-'a')} {
			parts[part] = append(parts[part], covered[i])
		}
	}
	for _, part := range parts {
		shares = append(shares, stat.Mean(part, nil))
	}
	return shares
}

func TestAnIntervalStaysInTheTargetsDomain(t *testing.T) {
	shares := tuneTable(t, table(1, "x,y", 2000, func(r *rand.Rand, _ int) string {
		x := r.Float64()
		return fmt.Sprintf("%.3f,%.3f", x, min(1, max(0, x+0.2*r.NormFloat64())))
	}))
	lower, _, _ := shares.IntervalOf(predictCells(t, shares, "x", "-0.1"), 0.99)
	_, upper, _ := shares.Interval(predictCells(t, shares, "x", "1.1").Value, 0.99)
	if lower != 0 || upper != 1 {
		t.Errorf("a share may be from %v to %v", lower, upper)
	}
}

func TestAnIntervalCoversRowsWhateverTheirPrecision(t *testing.T) {
	rows := table(1, "w,x,y", 12_000, func(r *rand.Rand, _ int) string {
		w, x := math.Pow(100, r.Float64()), r.NormFloat64()
		return fmt.Sprintf("%.3f,%.3f,%.4f", w, x, x+r.NormFloat64()/math.Sqrt(w))
	})
	m, _ := tune(t, parse(t, rows[:4001], datafile.Options{Weight: "w"}), descent.Options{}, descent.Search{})
	expectNear(t, "the coverage", stat.Mean(coverage(t, m, slices.Concat(rows[:1], rows[4001:])), nil), 0.9, 0.02)
}
