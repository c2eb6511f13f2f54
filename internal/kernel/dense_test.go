package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestExpAndLogMatchTheStandardLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 300 {
		x := guarded[float64](t, rng, n)
		for k := range x {
			x[k] = rng.NormFloat64() * math.Pow(10, 2.1-20*rng.Float64()*rng.Float64())
		}
		before := slices.Clone(x)
		Exp(x)
		powers := slices.Clone(x)
		Log(x)
		for k, power := range powers {
			if want := math.Exp(before[k]); math.Abs(power-want) > 1e-15*want {
				t.Fatalf("e^%v = %v, want %v", before[k], power, want)
			}
			if want := math.Log(power); math.Abs(x[k]-want) > 1e-15*math.Abs(want) {
				t.Fatalf("ln %v = %v, want %v", power, x[k], want)
			}
		}
	}
	ends, zero := []float64{math.Inf(-1), 1e300, math.NaN(), 0}, []float64{0, math.NaN()}
	Exp(ends)
	if Log(zero); !near(math.Log(ends[0]), -500) || !near(math.Log(ends[1]), 500) || !math.IsNaN(ends[2]) || ends[3] != 1 || !near(zero[0], -1022*math.Ln2) || !math.IsNaN(zero[1]) {
		t.Errorf("at the ends, Exp gives %v and Log %v", ends, zero)
	}
}

func TestSurveyCountsEachKindInEveryPlace(t *testing.T) {
	for value, want := range map[float64]Census{
		0: {Zeros: 1}, 0.1: {Rounded: 1}, -0x1p-130: {Tiny: 1}, 1e-300: {Tiny: 1, Rounded: 1}, -1e39: {Huge: 1, Rounded: 1}, math.Inf(1): {Huge: 1}, math.NaN(): {Huge: 1, Rounded: 1},
	} {
		for place := range 19 {
			doubles, singles := slices.Repeat([]float64{-2}, 19), slices.Repeat([]float32{-2}, 19)
			doubles[place], singles[place] = value, float32(value)
			if got := Survey(doubles); got != want {
				t.Errorf("%v at %d: %+v, want %+v", value, place, got, want)
			}
			if got := Survey(singles); want.Rounded == 0 && got != want {
				t.Errorf("float32 %v at %d: %+v, want %+v", value, place, got, want)
			}
		}
	}
}

func TestDenseBatchesMatchTheirRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for width := 1; width < 70; width++ {
		count := 1 + rng.IntN(14)
		values, w := guarded[float32](t, rng, count*width), make([]float64, width+1)
		var bounds []uint32
		var rows []int32
		for k := range values {
			values[k], w[k%len(w)] = float32(rng.NormFloat64()), rng.NormFloat64()
		}
		for i := range count + 1 {
			bounds, rows = append(bounds, uint32(i*width)), append(rows, int32(i))
		}
		var b Batch
		b.Cut(nil, values, bounds, bounds[1:], rows[:count])
		z, norms, sum, want := make([]float64, count), make([]float64, count), make([]float64, width+1), make([]float64, width+1)
		b.Scores(z, w, 1)
		b.SquaredNorms(norms)
		b.AddTransposed(sum, z, 1)
		for i, x := range b.list(0) {
			if !near(z[i], dotGo(x, w)+w[width]) || !near(norms[i], squaredNormGo(x)) {
				t.Fatalf("row %d of width %d has the score %v and the norm %v", i, width, z[i], norms[i])
			}
			axpyGo(z[i], x, want)
			want[width] += z[i]
		}
		if !slices.EqualFunc(sum, want, near) {
			t.Fatalf("width %d: the sum is %v, want %v", width, sum, want)
		}
	}
}

// checkSingleProduct uses small whole numbers, whose products are exact.
func checkSingleProduct(t *testing.T, mulAdd func(c, a, b MatrixOf[float32])) {
	rng := rand.New(rand.NewPCG(3, 3))
	random := func(rows, columns int) MatrixOf[float32] {
		data := guarded[float32](t, rng, rows*columns)
		for k := range data {
			data[k] = float32(rng.IntN(9) - 4)
		}
		return AsMatrix(data, rows, columns)
	}
	for columns := 1; columns < 140; columns++ {
		rows, depth := 1+rng.IntN(140), 1+rng.IntN(300)
		c, a, b := random(rows, columns), random(rows, depth), random(depth, columns)
		if columns%2 == 0 {
			a = random(depth, rows).T()
		}
		want := AsMatrix(slices.Clone(c.Data), rows, columns)
		mulAddGo(want, a, b)
		if mulAdd(c, a, b); !slices.Equal(c.Data, want.Data) {
			t.Fatalf("the product of %d × %d and %d columns is wrong", rows, depth, columns)
		}
	}
}

func TestMulAddInSinglePrecision(t *testing.T) { checkSingleProduct(t, MulAdd) }

// BenchmarkDensePass goes through more rows than a cache holds.
func BenchmarkDensePass(b *testing.B) {
	for _, width := range []int{28, 100, 784} {
		values, w, sum, z := Make[float32](50<<20), make([]float64, width+1), make([]float64, width+1), make([]float64, BatchRows)
		var bounds []uint32
		var rows []int32
		for k := range values {
			values[k] = 1
		}
		for i := range BatchRows + 1 {
			bounds, rows, w[0] = append(bounds, uint32(i*width)), append(rows, int32(i)), 1
		}
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			b.SetBytes(4 * int64(len(values)))
			batch := Batch{IsFused: true}
			for b.Loop() {
				for rest := values; len(rest) >= BatchRows*width; rest = rest[BatchRows*width:] {
					batch.Cut(nil, rest, bounds, bounds[1:], rows[:BatchRows])
					batch.Scores(z, w, 1)
					batch.AddTransposed(sum, z, 1)
				}
			}
		})
	}
}
