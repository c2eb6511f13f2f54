package kernel

import "gonum.org/v1/gonum/floats"

// The plain Go twins define what each routine computes.

func dotGo(x Row, w []float64) (sum float64) {
	switch {
	case x.double && x.index == nil:
		return floats.Dot(x.doubles(), w[:x.n])
	case x.double:
		value := x.doubles()
		for k, j := range x.indices() {
			sum += value[k] * w[j]
		}
	case x.value == nil:
		for _, j := range x.indices() {
			sum += w[j]
		}
	case x.index == nil:
		w = w[:x.Len()]
		for j, v := range x.values() {
			sum += float64(v) * w[j]
		}
	default:
		value := x.values()
		for k, j := range x.indices() {
			sum += float64(value[k]) * w[j]
		}
	}
	return sum
}

func axpyGo(a float64, x Row, w []float64) {
	switch {
	case x.double && x.index == nil:
		floats.AddScaled(w[:x.n], a, x.doubles())
	case x.double:
		value := x.doubles()
		for k, j := range x.indices() {
			w[j] += a * value[k]
		}
	case x.value == nil:
		for _, j := range x.indices() {
			w[j] += a
		}
	case x.index == nil:
		w = w[:x.Len()]
		for j, v := range x.values() {
			w[j] += a * float64(v)
		}
	default:
		value := x.values()
		for k, j := range x.indices() {
			w[j] += a * float64(value[k])
		}
	}
}

func dotWideGo(z []float64, x Row, w []float64) {
	clear(z)
	for k := range x.Len() {
		j, v := x.Entry(k)
		for s, weight := range w[j*len(z):][:len(z)] {
			z[s] += v * weight
		}
	}
}

func axpyWideGo(z []float64, x Row, w []float64) {
	for k := range x.Len() {
		j, v := x.Entry(k)
		weights := w[j*len(z):][:len(z)]
		for s, a := range z {
			weights[s] += a * v
		}
	}
}

func axpySquaresGo(a float64, x Row, w []float64) {
	for k := range x.Len() {
		j, v := x.Entry(k)
		w[j] += a * (v * v)
	}
}

func squaredNormGo(x Row) (sum float64) {
	if x.double {
		return floats.Dot(x.doubles(), x.doubles())
	}
	for _, v := range x.values() {
		sum += float64(v) * float64(v)
	}
	return sum
}

func widenGo(dst []float64, a float64, x Row) {
	if x.double {
		floats.ScaleTo(dst[:x.n], a, x.doubles())
		return
	}
	for j, v := range x.values() {
		dst[j] = a * float64(v)
	}
}

func mulAddGo[T Float](c, a, b MatrixOf[T]) {
	for i := range c.Rows {
		out := c.Row(i)
		for k := range a.Columns {
			x := a.Data[i*a.rowStep+k*a.columnStep]
			for j, y := range b.Row(k) {
				out[j] += x * y
			}
		}
	}
}

func addScaledGo(dst []float64, a float64, x []float64) { floats.AddScaled(dst, a, x) }
