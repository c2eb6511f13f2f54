//go:build !amd64 || purego

package kernel

func dotsSingle(z []float64, rows []Row, w []float32, ahead Lookahead) {
	for k := range z {
		Prefetch(rows[k+ahead.Entries])
		dotsSingleGo(z[k:k+1], rows[k:], w)
	}
}

func axpysSingle(z []float64, rows []Row, w []float32) { axpysSingleGo(z, rows, w) }
func narrowSome([]float32, []float64) int              { return 0 }
