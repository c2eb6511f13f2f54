//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

type tileFunc func(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int, mask *int64)

// A tiling is a family of register tiles, one to three vectors wide.
type tiling struct {
	lanes, height int
	low, high     [3]tileFunc // of one row, and of height rows
	masks         []int64     // from masks[lanes-1-k], they select lanes 0 to k
}

var (
	avx2Tiling = tiling{
		4, 4,
		[...]tileFunc{tile1x4AVX2, tile1x8AVX2, tile1x12AVX2},
		[...]tileFunc{tile4x4AVX2, tile4x8AVX2, tile4x12AVX2},
		[]int64{-1, -1, -1, -1, 0, 0, 0},
	}
	avx512Tiling = tiling{
		8, 8,
		[...]tileFunc{tile1x8AVX512, tile1x16AVX512, tile1x24AVX512},
		[...]tileFunc{tile8x8AVX512, tile8x16AVX512, tile8x24AVX512},
		[]int64{255, 127, 63, 31, 15, 7, 3, 1},
	}
)

// Products are the one routine that arithmetic limits, and so that gains from AVX-512.
func mulAdd(c, a, b Matrix) {
	switch {
	case hasAVX2 && cpu.X86.HasAVX512F:
		avx512Tiling.mulAdd(c, a, b)
	case hasAVX2:
		mulAddAVX2(c, a, b)
	default:
		mulAddGo(c, a, b)
	}
}

// mulAddAVX2 reads b in whole vectors. The last rows of b, where that could run
// past its memory, are left to the twin.
func mulAddAVX2(c, a, b Matrix) {
	reach := (b.Columns + 3) &^ 3
	safe := b.Rows
	for safe > 0 && (safe-1)*b.rowStep+reach > cap(b.Data) {
		safe--
	}
	if safe < b.Rows {
		mulAddGo(c, a.Slice(0, a.Rows, safe, b.Rows), b.Slice(safe, b.Rows, 0, b.Columns))
	}
	avx2Tiling.mulAdd(c, a, b.Slice(0, safe, 0, b.Columns))
}

func (t *tiling) mulAdd(c, a, b Matrix) {
	width := 3 * t.lanes
	slab := 3072 / min(width, max(12, c.Columns)) // rows of b at a time: a strip of them stays in the first-level cache
	for k := 0; k < b.Rows; k += slab {
		depth := min(slab, b.Rows-k)
		for j := 0; j < c.Columns; j += width {
			last := min(width, c.Columns-j) - 1
			mask, vectors := &t.masks[t.lanes-1-last%t.lanes], last/t.lanes
			for i := 0; i < c.Rows; {
				tile, height := t.high[vectors], t.height
				if c.Rows-i < height {
					tile, height = t.low[vectors], 1
				}
				tile(&c.Data[i*c.rowStep+j], 8*c.rowStep,
					&a.Data[i*a.rowStep+k*a.columnStep], 8*a.rowStep, 8*a.columnStep,
					&b.Data[k*b.rowStep+j], 8*b.rowStep, depth, mask)
				i += height
			}
		}
	}
}
