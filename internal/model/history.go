package model

// A History is how a fit went: the relative gap against the passes or, for a
// stream, the progressive loss against the rows.
type History [][2]float32

// Add appends a point, unless it is too near the last to be seen on a logarithmic axis.
func (h *History) Add(x, y float64) {
	if n := len(*h); y > -1e30 && y < 1e30 {
		if n >= 2 && (*h)[n-1][0] < 1.1*(*h)[n-2][0] {
			*h = (*h)[:n-1]
		}
		*h = append(*h, [2]float32{float32(x), float32(y)})
	}
}
