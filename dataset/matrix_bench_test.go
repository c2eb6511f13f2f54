package dataset

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkFromMatrix packs 80 million entries, as 100,000 rows of 800.
func BenchmarkFromMatrix(b *testing.B) {
	b.Run("float32", benchmarkLayouts[float32])
	b.Run("float64", benchmarkLayouts[float64])
}

func benchmarkLayouts[T float32 | float64](b *testing.B) {
	const rows, columns, spread = 100_000, 800, 100
	sparse := CSR[T, int32]{Columns: columns * spread, Values: make([]T, rows*columns), Indices: make([]int32, rows*columns)}
	for k := range sparse.Values {
		sparse.Values[k] = T(rand.Float64() + 1)
		sparse.Indices[k] = int32(k%columns*spread + rand.IntN(spread))
	}
	for i := range rows + 1 {
		sparse.RowStarts = append(sparse.RowStarts, int32(i*columns))
	}
	opts := Options{Labels: make([]float64, rows)}
	for name, x := range map[string]Matrix{
		"rows":    Dense[T]{Rows: rows, Columns: columns, Values: sparse.Values},
		"columns": Dense[T]{Rows: rows, Columns: columns, Values: sparse.Values, ColumnMajor: true},
		"sparse":  sparse,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(FromMatrix(x, opts))
			}
		})
	}
}
