package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

// A grid is a matrix in its plainest form.
type grid [][]float64

// randomGrid has rows enough for several blocks. Its first and last columns are zero if asked.
func randomGrid(density float64, zeroEnds bool, value func(*rand.Rand) float64) grid {
	random := rand.New(rand.NewPCG(1, 2))
	g := make(grid, 4000)
	for i := range g {
		g[i] = make([]float64, 40)
		for j := range g[i] {
			if random.Float64() < density && (!zeroEnds || j%39 != 0) {
				g[i][j] = value(random)
			}
		}
	}
	return g
}

func dense[T float32 | float64](g grid, columnMajor bool) Matrix {
	d := Dense[T]{Rows: len(g), Columns: len(g[0]), Values: make([]T, len(g)*len(g[0])), ColumnMajor: columnMajor}
	for i, row := range g {
		for j, x := range row {
			if columnMajor {
				d.Values[j*d.Rows+i] = T(x)
			} else {
				d.Values[i*d.Columns+j] = T(x)
			}
		}
	}
	return d
}

// csr stores, if untidy, each row backwards and with an explicit zero.
func csr[T float32 | float64, I int32 | int64 | int](g grid, untidy bool) Matrix {
	c := CSR[T, I]{Columns: len(g[0]), RowStarts: []I{0}}
	for _, row := range g {
		for k := range row {
			j := k
			if untidy {
				j = len(row) - 1 - k
			}
			if row[j] != 0 || untidy && j == 0 {
				c.Indices = append(c.Indices, I(j))
				c.Values = append(c.Values, T(row[j]))
			}
		}
		c.RowStarts = append(c.RowStarts, I(len(c.Values)))
	}
	return c
}

// contents returns a data set's rows by column, in float32 or as they were given.
func contents(data *Dataset, columns int, exact bool) (g grid) {
	for _, b := range data.set().All() {
		if exact {
			b = b.Double()
		}
		for i := range b.Len() {
			row, x := make([]float64, columns), b.Row(i)
			for k := range x.Len() {
				j, value := x.Entry(k)
				row[data.set().Schema().Indices()[j]-1] += value
			}
			g = append(g, row)
		}
	}
	return g
}

func (g grid) mapped(f func(column int, x float64) float64) (result grid) {
	for _, row := range g {
		changed := make([]float64, len(row))
		for j, x := range row {
			changed[j] = f(j, x)
		}
		result = append(result, changed)
	}
	return result
}

func (g grid) equal(other grid) bool { return slices.EqualFunc(g, other, slices.Equal) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryLayoutGivesBackItsNumbers(t *testing.T) {
	values := map[string]func(*rand.Rand) float64{"normal": (*rand.Rand).NormFloat64, "ones": func(*rand.Rand) float64 { return 1 }}
	// A model's schema: some of the columns, out of order.
	some := feature.NewSchema([]uint32{40, 7, 1, 20}, feature.Coding{})
	for kind, value := range values {
		for _, density := range []float64{0, 0.05, 0.34, 1} {
			for _, zeroEnds := range []bool{false, true} {
				g := randomGrid(density, zeroEnds, value)
				single := g.mapped(func(_ int, x float64) float64 { return float64(float32(x)) })
				for k, c := range []struct {
					x    Matrix
					want grid
				}{
					{dense[float64](g, false), g},
					{dense[float64](g, true), g},
					{dense[float32](g, false), single},
					{dense[float32](g, true), single},
					{csr[float64, int32](g, false), g},
					{csr[float64, int](g, true), g},
					{csr[float32, int64](g, false), single},
					{csr[float32, int32](g, true), single},
				} {
					name := fmt.Sprint(kind, density, zeroEnds, " layout ", k)
					data := must(FromMatrix(c.x, Options{Labels: make([]float64, len(g)), Threads: 3}))
					if !contents(data, 40, false).equal(single) || !contents(data, 40, true).equal(c.want) {
						t.Errorf("%s: the numbers changed", name)
					}
					want := c.want.mapped(func(j int, x float64) float64 {
						if slices.Contains(some.Indices(), uint32(j+1)) {
							return x
						}
						return 0
					})
					if !contents(must(FromMatrix(c.x, Options{Schema: some})), 40, true).equal(want) {
						t.Errorf("%s: the numbers changed under a schema", name)
					}
				}
			}
		}
	}
}

func TestValuesThatFloat32WouldLoseAreKept(t *testing.T) {
	for _, g := range []grid{{{1e-60, 1}, {-1e-300, 2}}, {{1 + 1e-12, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}} {
		data := must(FromMatrix(dense[float64](g, false), Options{Labels: make([]float64, len(g))}))
		if got := contents(data, len(g[0]), true); !got.equal(g) || !data.set().IsRounded() {
			t.Errorf("got %v, want %v", got, g)
		}
		if contents(data, len(g[0]), false)[0][0] == 0 {
			t.Errorf("%v became 0", g[0][0])
		}
	}
}

func TestBadMatricesAreRefused(t *testing.T) {
	two := Options{Labels: []float64{0, 1}}
	good := Dense[float64]{Rows: 2, Columns: 1, Values: []float64{1, 2}}
	sparse := func(starts, indices []int32) Matrix {
		return CSR[float32, int32]{Columns: 3, RowStarts: starts, Indices: indices, Values: []float32{1, 2, 3}}
	}
	threeColumns := must(FromMatrix(sparse([]int32{0, 1, 3}, []int32{0, 0, 1}), two)).Schema()
	for _, c := range []struct {
		x    Matrix
		opts Options
		want string
	}{
		{nil, two, "nil"},
		{Dense[float64]{Rows: 2, Columns: 2, Values: []float64{1, 2, 3}}, two, "3 values for 2 rows of 2"},
		{Dense[float64]{Rows: 2}, two, "0 columns"},
		{Dense[float64]{Rows: 2, Columns: 2, Values: []float64{1, math.NaN(), 3, 4}, ColumnMajor: true}, two, "row 1, column 0 has the value NaN"},
		{Dense[float64]{Rows: 2, Columns: 1, Values: []float64{-1e39, 0}}, two, "row 0, column 0 has the value -1e+39"},
		{sparse(nil, nil), two, "no RowStarts"},
		{sparse([]int32{0, 1, 2}, []int32{0, 1, 2}), two, "from entry 0 to 2"},
		{sparse([]int32{0, 4, 3}, []int32{0, 1, 2}), two, "starts before"},
		{sparse([]int32{0, 1, 3}, []int32{0, 1}), two, "2 indices for 3 values"},
		{sparse([]int32{0, 1, 3}, []int32{0, 3, 1}), two, "row 1 has column 3"},
		{sparse([]int32{0, 1, 3}, []int32{-1, 1, 2}), two, "row 0 has column -1"},
		{sparse([]int32{0, 0, 3}, []int32{2, 1, 2}), two, "row 1 has column 2 twice"},
		{good, Options{}, "need Labels or Classes"},
		{good, Options{Labels: []float64{1}}, "1 labels for 2 rows"},
		{good, Options{Labels: []float64{1, math.Inf(1)}}, "row 1: the label"},
		{good, Options{Labels: two.Labels, Classes: []string{"a", "b"}}, "not both"},
		{good, Options{Classes: []string{"a", ""}}, "row 1: the class is empty"},
		{good, Options{Labels: two.Labels, Weights: []float64{1, -1}}, "row 1: the weight"},
		{good, Options{Schema: threeColumns}, "1 columns, but the training data had 3"},
	} {
		if _, err := FromMatrix(c.x, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestRowsKeepTheirClassesAndWeights(t *testing.T) {
	g := randomGrid(1, false, (*rand.Rand).NormFloat64)
	var opts Options
	for i := range g {
		opts.Classes = append(opts.Classes, fmt.Sprint("class ", i%7))
		opts.Weights = append(opts.Weights, float64(1+i/3000))
	}
	set, row := must(FromMatrix(dense[float32](g, false), opts)).set(), 0
	for _, b := range set.All() {
		for i, label := range b.Label {
			if set.LabelName(label) != opts.Classes[row] || b.WeightOf(i) != opts.Weights[row] {
				t.Fatalf("row %d has %s and %v", row, set.LabelName(label), b.WeightOf(i))
			}
			row++
		}
	}
}

func TestClosingEndsADataSetAndItsViews(t *testing.T) {
	data := must(FromMatrix(dense[float64](grid{{1}, {2}}, false), Options{Labels: []float64{0, 1}}))
	first, second := data.Subset(func(int) bool { return true }), data.Subset(func(int) bool { return true })
	if first.Close() != nil || first.Rows() != 0 || data.Rows() != 2 || second.Rows() != 2 {
		t.Error("closing a view must end it alone")
	}
	for range 2 {
		if data.Close() != nil || second.Rows() != 0 {
			t.Error("a view outlives its data")
		}
	}
	if _, err := block.Open(second); err == nil {
		t.Error("a view of closed data can be used")
	}
}
