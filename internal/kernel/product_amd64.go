//go:build !purego

package kernel

import (
	"encoding/binary"
	"math"

	"golang.org/x/sys/cpu"
)

type tileFunc[T Float] func(c *T, cRow int, a *T, aRow, aColumn int, b *T, bRow, depth int, mask *[32]byte)

// A tiling is a family of register tiles, one to three vectors wide.
type tiling[T Float] struct {
	lanes, height int
	low, high     [3]tileFunc[T] // of one row, and of height rows
	masks         [][32]byte     // number k selects lanes 0 to k
}

var (
	doubleAVX2 = tiling[float64]{
		4, 4,
		[...]tileFunc[float64]{tileDouble1x1AVX2, tileDouble1x2AVX2, tileDouble1x3AVX2},
		[...]tileFunc[float64]{tileDouble4x1AVX2, tileDouble4x2AVX2, tileDouble4x3AVX2},
		vectorMasks(4),
	}
	singleAVX2 = tiling[float32]{
		8, 4,
		[...]tileFunc[float32]{tileSingle1x1AVX2, tileSingle1x2AVX2, tileSingle1x3AVX2},
		[...]tileFunc[float32]{tileSingle4x1AVX2, tileSingle4x2AVX2, tileSingle4x3AVX2},
		vectorMasks(8),
	}
	doubleAVX512 = tiling[float64]{
		8, 8,
		[...]tileFunc[float64]{tileDouble1x1AVX512, tileDouble1x2AVX512, tileDouble1x3AVX512},
		[...]tileFunc[float64]{tileDouble8x1AVX512, tileDouble8x2AVX512, tileDouble8x3AVX512},
		bitMasks(),
	}
	singleAVX512 = tiling[float32]{
		16, 8,
		[...]tileFunc[float32]{tileSingle1x1AVX512, tileSingle1x2AVX512, tileSingle1x3AVX512},
		[...]tileFunc[float32]{tileSingle8x1AVX512, tileSingle8x2AVX512, tileSingle8x3AVX512},
		bitMasks(),
	}
)

// vectorMasks are AVX2's, with every bit of a lane set.
func vectorMasks(lanes int) [][32]byte {
	masks := make([][32]byte, lanes)
	for k := range masks {
		for place := range (k + 1) * 32 / lanes {
			masks[k][place] = 0xff
		}
	}
	return masks
}

// bitMasks are AVX-512's, with a bit for each lane.
func bitMasks() [][32]byte {
	masks := make([][32]byte, 16)
	for k := range masks {
		binary.LittleEndian.PutUint32(masks[k][:], 2<<k-1)
	}
	return masks
}

func mulAdd(c, a, b Matrix)                  { mulAddBy(&doubleAVX512, &doubleAVX2, c, a, b) }
func mulAddSingle(c, a, b MatrixOf[float32]) { mulAddBy(&singleAVX512, &singleAVX2, c, a, b) }

// Products are the one routine that arithmetic limits, and so that gains from AVX-512.
func mulAddBy[T Float](avx512, avx2 *tiling[T], c, a, b MatrixOf[T]) {
	switch {
	case hasAVX2 && cpu.X86.HasAVX512F:
		avx512.mulAdd(c, a, b)
	case hasAVX2:
		avx2.mulAddWithin(c, a, b)
	default:
		mulAddGo(c, a, b)
	}
}

// mulAddWithin is for tiles that read b in whole vectors. The last rows of b, where that could run
// past its memory, are left to the twin.
func (t *tiling[T]) mulAddWithin(c, a, b MatrixOf[T]) {
	reach := (b.Columns + t.lanes - 1) &^ (t.lanes - 1)
	safe := b.Rows
	for safe > 0 && (safe-1)*b.rowStep+reach > cap(b.Data) {
		safe--
	}
	if safe < b.Rows {
		mulAddGo(c, a.Slice(0, a.Rows, safe, b.Rows), b.Slice(safe, b.Rows, 0, b.Columns))
	}
	t.mulAdd(c, a, b.Slice(0, safe, 0, b.Columns))
}

func (t *tiling[T]) mulAdd(c, a, b MatrixOf[T]) {
	size := SizeOf[T]()
	slab := stripBytes / max(96, size*min(3*t.lanes, c.Columns)) // rows of b at a time
	for k := 0; k < b.Rows; k += slab {
		depth := min(slab, b.Rows-k)
		for j := 0; j < c.Columns; {
			width := min(3*t.lanes, c.Columns-j)
			if left := c.Columns - j; width < left && left <= 4*t.lanes { // a tile of one vector would wait on its loads
				width = 2 * t.lanes
			}
			mask, vectors := &t.masks[(width-1)%t.lanes], (width-1)/t.lanes
			for i := 0; i < c.Rows; {
				tile, height := t.high[vectors], t.height
				if c.Rows-i < height {
					tile, height = t.low[vectors], 1
				}
				tile(&c.Data[i*c.rowStep+j], size*c.rowStep,
					&a.Data[i*a.rowStep+k*a.columnStep], size*a.rowStep, size*a.columnStep,
					&b.Data[k*b.rowStep+j], size*b.rowStep, depth, mask)
				i += height
			}
			j += width
		}
	}
}

// stripBytes of b stay in the first-level cache.
const stripBytes = 24 << 10

// singleSlab returns how many terms of a float32 product are summed apart from the others.
func singleSlab() int {
	switch {
	case hasAVX2 && cpu.X86.HasAVX512F:
		return stripBytes / (4 * 3 * singleAVX512.lanes)
	case hasAVX2:
		return stripBytes / (4 * 3 * singleAVX2.lanes)
	}
	return math.MaxInt
}
