package descent_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/loss"
)

// Each row has two Unix times, and its label says whether they are over 30 seconds apart.
func TestTwoUnixTimesReachTheOptimumOfTheFile(t *testing.T) {
	for _, c := range []struct {
		name, format string
		rows         int
		span         int64
		noIntercept  bool
	}{
		{"within a day", "%d 1:%d 2:%d\n", 1000, 86400, false},
		{"many rows", "%d 1:%d 2:%d\n", 40_000, 86400, false},
		{"over decades", "%d 1:%d 2:%d\n", 40_000, 1e9, false},
		{"no intercept", "%d 1:%d 2:%d 3:1\n", 40_000, 86400, true},
		{"VW", "%d |t start:%d end:%d\n", 40_000, 86400, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var file, later strings.Builder
			rng, l2 := rand.New(rand.NewPCG(1, 2)), 1/float64(c.rows)
			// The weights (−1, 1) with the intercept −30.5 bound the optimum from above.
			attainable := l2
			if c.noIntercept {
				attainable += l2 / 2 * 30.5 * 30.5
			}
			for range c.rows {
				start, apart, label := 1_700_000_000-rng.Int64N(c.span), 1+rng.Int64N(60), -1
				if apart > 30 {
					label = 1
				}
				fmt.Fprintf(&file, c.format, label, start, start+apart)
				attainable += math.Log1p(math.Exp(-math.Abs(float64(apart)-30.5))) / float64(c.rows)
			}
			for apart := int64(1); apart <= 60; apart++ {
				start, label := 1_700_000_000-rng.Int64N(c.span), -1
				if apart > 30 {
					label = 1
				}
				fmt.Fprintf(&later, c.format, label, start, start+apart)
			}
			data := readText(t, file.String(), datafile.Options{})
			m, fit, err := descent.Train(t.Context(), data, descent.Options{NoIntercept: c.noIntercept})
			if err != nil || !fit.Converged || fit.Objective > attainable {
				t.Fatalf("objective %v where %v can be reached; converged %v, error %v", fit.Objective, attainable, fit.Converged, err)
			}
			metrics, err := m.Evaluate(readText(t, later.String(), datafile.Options{Schema: m.Schema()}))
			if err != nil || metrics.Values["accuracy"] != 1 {
				t.Errorf("the model does not tell the times apart: accuracy %v, error %v", metrics.Values["accuracy"], err)
			}
		})
	}
}

func TestPowersOfAYearReachLeastSquares(t *testing.T) {
	const years, degree = 35, 4
	for _, repeats := range []int{1, 3000} {
		rng, table := rand.New(rand.NewPCG(3, 4)), []byte("a,b,c,d,y\n")
		centred, y := mat.NewDense(years*repeats, degree+1, nil), mat.NewVecDense(years*repeats, nil)
		for i := range years * repeats {
			year := 1990 + i%years
			u := float64(year-2007) / 17
			y.SetVec(i, 10*math.Pow(u, 4)-8*u*u+u+0.1*rng.NormFloat64())
			centred.SetRow(i, []float64{1, u, u * u, u * u * u, u * u * u * u})
			table = fmt.Appendf(table, "%d,%d,%d,%d,%v\n", year, year*year, year*year*year, year*year*year*year, y.AtVec(i))
		}
		var w, residuals mat.VecDense
		if err := w.SolveVec(centred, y); err != nil {
			t.Fatal(err)
		}
		residuals.MulVec(centred, &w)
		residuals.SubVec(y, &residuals)
		least := mat.Dot(&residuals, &residuals) / float64(2*y.Len())

		_, fit, err := descent.Train(t.Context(), readText(t, string(table), datafile.Options{}), descent.Options{Penalty: descent.L2(0)})
		if err != nil || !fit.Converged || math.Abs(fit.Objective/least-1) > 1e-4 {
			t.Errorf("%d rows: objective %v for %v; converged %v, error %v", y.Len(), fit.Objective, least, fit.Converged, err)
		}
	}
}

func TestColumnsInOtherUnitsDoNotKeepAFitFromConverging(t *testing.T) {
	rng, table := rand.New(rand.NewPCG(5, 6)), []byte("celsius,kelvin,fahrenheit,y\n")
	for range 500 {
		tenths := float64(rng.IntN(100))
		table = fmt.Appendf(table, "%.1f,%.2f,%.2f,%v\n", tenths/10, tenths/10+273.15, tenths*0.18+32, tenths+rng.NormFloat64())
	}
	opts := descent.Options{Penalty: descent.L2(0)}
	_, alone, _ := descent.Train(t.Context(), readText(t, string(table), datafile.Options{Ignore: []string{"kelvin,fahrenheit"}}), opts)
	_, fit, err := descent.Train(t.Context(), readText(t, string(table), datafile.Options{}), opts)
	if err != nil || !fit.Converged || math.Abs(fit.Objective/alone.Objective-1) > 1e-6 {
		t.Errorf("objective %v, but %v with one column; converged %v, error %v", fit.Objective, alone.Objective, fit.Converged, err)
	}
}

func TestAFitThatRoundingCannotSettleNamesItsColumns(t *testing.T) {
	rng, table := rand.New(rand.NewPCG(7, 8)), []byte("a,other,b,y\n")
	for range 500 {
		a, difference := 1+rng.Float64(), rng.NormFloat64()
		table = fmt.Appendf(table, "%v,%v,%v,%v\n", a, rng.Float64(), a+1e-13*difference, difference+0.1*rng.NormFloat64())
	}
	_, fit, err := descent.Train(t.Context(), readText(t, string(table), datafile.Options{}), descent.Options{Loss: loss.Squared{}, Penalty: descent.L2(0)})
	if err != nil || fit.Converged || strings.Join(fit.Collinear, " ") != "a b" {
		t.Errorf("converged %v, blaming %q; error %v", fit.Converged, fit.Collinear, err)
	}
}
