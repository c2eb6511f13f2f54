package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// mixedRows returns rows of every layout over some features, and the same rows
// written out in full, each with a last entry of 1.
func mixedRows(t *testing.T, rng *rand.Rand, count, features int) (rows []Row, full [][]float64) {
	layout := rng.IntN(3)
	for range count {
		if rng.IntN(8) == 0 {
			layout = rng.IntN(3)
		}
		n := rng.IntN(min(features, 40) + 1)
		value, index := guarded[float32](t, rng, n), atPageEdge[uint32](t, n)
		for k, j := range rng.Perm(min(features, 40))[:n] {
			index[k] = uint32(features - 1 - j)
		}
		x := [...]Row{DenseRow(value), SparseRow(index, value), OnesRow(index)}[layout]
		written := make([]float64, features+1)
		written[features] = 1
		for k := range x.Len() {
			j, v := x.Entry(k)
			written[j] = v
		}
		rows, full = append(rows, x), append(full, written)
	}
	return rows, full
}

func TestBatchProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, features := range []int{1, 7, 37, 70_000} {
		for _, count := range []int{0, 1, 9, BatchRows} {
			for _, k := range []int{1, 3, 10, 29} {
				if features*k > 250_000 {
					continue
				}
				rows, full := mixedRows(t, rng, count, features)
				w, z := guarded[float64](t, rng, (features+1)*k), guarded[float64](t, rng, count*k)
				clear(z[:len(z)/4])
				wantScores, wantSums, wantSquares := make([]float64, len(z)), slices.Clone(w), slices.Clone(w)
				for i, x := range full {
					for j, v := range x {
						for s := range k {
							wantScores[i*k+s] += v * w[j*k+s]
							wantSums[j*k+s] += v * z[i*k+s]
							wantSquares[j*k+s] += v * v * z[i*k+s]
						}
					}
				}
				batch := Batch{rows: rows}
				scores, squares := guarded[float64](t, rng, len(z)), slices.Clone(w)
				batch.Scores(scores, w, k)
				batch.AddSquaresTransposed(squares, z, k)
				batch.AddTransposed(w, z, k)
				if !slices.EqualFunc(scores, wantScores, near) || !slices.EqualFunc(w, wantSums, near) ||
					!slices.EqualFunc(squares, wantSquares, near) {
					t.Fatalf("%d rows, %d features, %d scores: a product is wrong", count, features, k)
				}
			}
		}
	}
}

func TestCut(t *testing.T) {
	index, value, bounds := []uint32{4, 2, 9}, []float32{1.5, 2.5, 3.5}, []uint32{0, 2, 3, 3}
	var batch Batch
	batch.Cut(index, value, bounds[:3], bounds[1:], []int32{1, 2, 0})
	if got := batch.rows; got[0] != SparseRow(index[2:], value[2:]) || got[1].Len() != 0 || got[2] != SparseRow(index[:2], value) {
		t.Errorf("got %v", got)
	}
}

func TestAddPairs(t *testing.T) {
	const features = 23
	rows, full := mixedRows(t, rand.New(rand.NewPCG(7, 8)), 60, features)
	for i, x := range rows {
		m := NewMatrix(features+1, features+1)
		AddPairs(m, 3, x)
		for j, u := range full[i] {
			for k, v := range full[i] {
				if got := m.Row(j)[k] + m.Row(k)[j]; !near(got, 3*u*v) {
					t.Fatalf("row %d, entry (%d, %d): got %v, want %v", i, j, k, got, 3*u*v)
				}
			}
		}
	}
}
