package kernel

// The routines here serve coordinate descent, in which a Row is a sparse column.

// CountEntries adds 1 to the count of each feature that is not 0 in x.
func CountEntries(counts []uint32, x Row) {
	if x.index != nil {
		for _, j := range x.indices() {
			counts[j]++
		}
		return
	}
	for k := range x.Len() {
		if _, value := x.Entry(k); value != 0 {
			counts[k]++
		}
	}
}

// DotSquares returns Σ xⱼ²·hⱼ for a sparse x.
func DotSquares(x Row, h []float64) (sum float64) {
	switch {
	case x.value == nil:
		return Dot(x, h)
	case x.double:
		values := x.doubles()
		for k, j := range x.indices() {
			sum += values[k] * values[k] * h[j]
		}
	default:
		values := x.values()
		for k, j := range x.indices() {
			value := float64(values[k])
			sum += value * value * h[j]
		}
	}
	return sum
}

// AxpyWeighted adds a·xⱼ·hⱼ to each vⱼ, for a sparse x.
func AxpyWeighted(a float64, x Row, h, v []float64) {
	h = h[:len(v)]
	switch {
	case x.value == nil:
		for _, j := range x.indices() {
			v[j] += a * h[j]
		}
	case x.double:
		values := x.doubles()
		for k, j := range x.indices() {
			v[j] += a * values[k] * h[j]
		}
	default:
		values := x.values()
		for k, j := range x.indices() {
			v[j] += a * float64(values[k]) * h[j]
		}
	}
}
