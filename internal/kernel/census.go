package kernel

import "math"

// A Census says how some values fit in float32.
type Census struct {
	Zeros int
	// Huge counts those beyond its range, or not numbers. Tiny counts the others that are below its normal range.
	Huge, Tiny int
	// Rounded counts those that it changes.
	Rounded int
}

// Add counts more values.
func (c *Census) Add(more Census) {
	*c = Census{c.Zeros + more.Zeros, c.Huge + more.Huge, c.Tiny + more.Tiny, c.Rounded + more.Rounded}
}

// Survey returns the census of up to 2³¹ values.
func Survey[T Float](values []T) Census {
	done, c := surveySome(values)
	for _, value := range values[done:] {
		switch size := math.Abs(float64(value)); {
		case size == 0:
			c.Zeros++
		case size < 0x1p-126:
			c.Tiny++
		case !(size <= math.MaxFloat32):
			c.Huge++
		}
		if SizeOf[T]() == 8 && T(float32(value)) != value {
			c.Rounded++
		}
	}
	return c
}

// Narrow rounds src to dst.
func Narrow(dst []float32, src []float64) {
	dst = dst[:len(src)]
	for k := narrowSome(dst, src); k < len(src); k++ {
		dst[k] = float32(src[k])
	}
}
