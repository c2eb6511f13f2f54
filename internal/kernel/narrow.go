package kernel

// Narrow rounds src to dst, and reports whether that changed nothing.
func Narrow(dst []float32, src []float64) (exact bool) {
	dst = dst[:len(src)]
	k := 0
	for ; k < len(src) && float64(float32(src[k])) == src[k]; k++ {
		dst[k] = float32(src[k])
	}
	exact = k == len(src)
	for ; k < len(src); k++ {
		dst[k] = float32(src[k])
	}
	return exact
}
