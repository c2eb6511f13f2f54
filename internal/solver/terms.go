package solver

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
)

// terms is the rows' part of the smooth function that Newton's method minimises.
// Each call covers many rows, so that the loss's arithmetic is not held up by
// dispatch.
type terms interface {
	// differentiate takes some consecutive rows of a part, from first, and their
	// scores. It sets their dual values a = −ℓ′, their curvatures cᵢ·ℓ″ and their
	// slopes cᵢ·ℓ′, and returns their part of the true objective and of the gap.
	differentiate(at, first int, scores, alpha, curvature, slope []float64) (value, gap float64)
	// along returns a part's derivatives on the line scores + step·direction.
	along(at int, scores, direction []float64, step float64) (slope, curvature float64)
}

func (t *task) smoothTerms() terms {
	if t.Scores > 1 {
		return softmaxTerms{t}
	}
	return smoothTerms{t}
}

// smoothTerms is a loss whose slope is continuous.
type smoothTerms struct{ *task }

func (t smoothTerms) differentiate(at, first int, scores, alpha, curvature, slope []float64) (value, gap float64) {
	p := &t.parts[at]
	for k, score := range scores {
		y, c := p.y[first+k], t.share(p, first+k)
		g, h := t.Loss.Derivatives(y, score)
		alpha[k], curvature[k], slope[k] = -g, c*h, c*g
		value += c * t.Loss.Value(y, score)
	}
	return value, 0
}

func (t smoothTerms) along(at int, scores, direction []float64, step float64) (slope, curvature float64) {
	p := &t.parts[at]
	for i, u := range direction {
		g, h := t.Loss.Derivatives(p.y[i], scores[i]+step*u)
		cu := t.share(p, i) * u
		slope += cu * g
		curvature += cu * u * h
	}
	return slope, curvature
}

// softmaxTerms is the softmax. A row's Hessian in its scores is c·(diag π − ππᵀ),
// and its curvatures are stored as c·π.
type softmaxTerms struct{ *task }

func (t softmaxTerms) differentiate(at, first int, scores, alpha, curvature, slope []float64) (value, gap float64) {
	p, k := &t.parts[at], t.Scores
	for i := range len(scores) / k {
		y, c, pi, a := int(p.y[first+i]), t.share(p, first+i), curvature[i*k:][:k], alpha[i*k:][:k]
		value += c * loss.Softmax{}.Probabilities(pi, y, scores[i*k:][:k])
		loss.Softmax{}.DualAt(a, y, pi)
		for class := range pi {
			pi[class] *= c
			slope[i*k+class] = -c * a[class]
		}
	}
	return value, 0
}

func (t softmaxTerms) along(at int, scores, direction []float64, step float64) (slope, curvature float64) {
	p, k := &t.parts[at], t.Scores
	pi := make([]float64, k)
	for i, y := range p.y {
		u := direction[i*k:][:k]
		loss.Softmax{}.Probabilities(pi, int(y), floats.AddScaledTo(pi, scores[i*k:][:k], step, u))
		var mean, square float64
		for class, chance := range pi {
			lead := u[class] - u[int(y)]
			mean, square = mean+chance*lead, square+chance*lead*lead
		}
		slope += t.share(p, i) * mean
		curvature += t.share(p, i) * max(0, square-mean*mean)
	}
	return slope, curvature
}
