//go:build !purego

package kernel

type tileFunc func(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)

const (
	// tileHeight is the number of rows in every register tile.
	tileHeight = 4
	// slabDepth is the number of rows of b that are taken at a time. A strip of them,
	// eight columns wide, is 16 KiB, and stays in the first-level cache.
	slabDepth = 256
)

// widestTile returns the widest tile that fits in a given number of columns. NEON has no masks, so a tile cannot overhang.
func widestTile(columns int) (tile tileFunc, width int) {
	switch {
	case columns >= 8:
		return tile4x8NEON, 8
	case columns >= 2:
		return tile4x2NEON, 2
	default:
		return tile4x1NEON, 1
	}
}

func mulAdd(c, a, b Matrix) {
	tiledRows := c.Rows - c.Rows%tileHeight
	for k := 0; k < b.Rows; k += slabDepth {
		depth := min(slabDepth, b.Rows-k)
		for j := 0; j < c.Columns; {
			tile, width := widestTile(c.Columns - j)
			for i := 0; i < tiledRows; i += tileHeight {
				tile(&c.Data[i*c.rowStep+j], 8*c.rowStep,
					&a.Data[i*a.rowStep+k*a.columnStep], 8*a.rowStep, 8*a.columnStep,
					&b.Data[k*b.rowStep+j], 8*b.rowStep, depth)
			}
			j += width
		}
	}
	for i := tiledRows; i < c.Rows; i++ {
		for k := range b.Rows {
			addScaled(c.Row(i), a.Data[i*a.rowStep+k*a.columnStep], b.Row(k))
		}
	}
}

//go:noescape
func tile4x8NEON(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)

//go:noescape
func tile4x2NEON(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)

//go:noescape
func tile4x1NEON(c *float64, cRow int, a *float64, aRow, aColumn int, b *float64, bRow, depth int)
