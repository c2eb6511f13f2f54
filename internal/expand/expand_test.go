package expand_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/expand"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/testkit/fittest"
	"github.com/descent/descent/internal/testkit/naive"
)

// shapesFound returns what one kind of expansion picks from the residuals of a straight fit to y = f(a…f) + noise.
func shapesFound(t *testing.T, seed uint64, kind string, f func(x []float64) float64) (names []string) {
	rng, lines := rand.New(rand.NewPCG(seed, 22)), []string{"a,b,c,d,e,f,y"}
	for range 2000 {
		x := naive.Normals(rng, 6)
		lines = append(lines, strings.ReplaceAll(strings.Trim(fmt.Sprint(append(x, f(x)+rng.NormFloat64())), "[]"), " ", ","))
	}
	m, rows := fittest.Train(t, lines, datafile.Options{}, descent.Options{})
	x, _, err := expand.NewMenu(rows, &problem.Signs{}, true).Add(feature.Expansion{}, kind, expand.Residuals{Model: m, Rows: rows})
	coding, _ := rows.Schema().Coding().Expanded(x)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range coding.Table.Expansion.Shapes {
		if !s.Ends {
			names = append(names, s.Name(coding.Table))
		}
	}
	return names
}

func TestPlantedShapesAreFoundAlone(t *testing.T) {
	if got := shapesFound(t, 1, feature.Curves, func(x []float64) float64 { return math.Abs(x[2]) + x[0] }); !slices.Equal(got, []string{"c"}) {
		t.Errorf("the curves are %v", got)
	}
	if got := shapesFound(t, 1, feature.Pairs, func(x []float64) float64 { return 3 * math.Copysign(1, x[1]*x[4]) }); !slices.Contains(got, "b*e") || len(got) > 2 {
		t.Errorf("the pairs are %v", got)
	}
	// All five pairs with b would explain this, were it not taken out of the residuals.
	if got := shapesFound(t, 1, feature.Pairs, func(x []float64) float64 { return 2 * math.Abs(x[1]) }); len(got) == 0 || len(got) > 3 {
		t.Errorf("one curve gives the pairs %v", got)
	}
}

// The bound on the chance of any false shape is e^−0.5, and is loose.
func TestNoiseSeldomGivesAShape(t *testing.T) {
	found := 0
	for seed := range uint64(20) {
		for _, kind := range []string{feature.Curves, feature.Pairs} {
			found += len(shapesFound(t, seed, kind, func(x []float64) float64 { return x[0] }))
		}
	}
	if found > 8 {
		t.Errorf("40 screens of noise found %d shapes", found)
	}
}
