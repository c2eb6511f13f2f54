package interior

// A pair is one kink of the objective, max over a in [low, high] of a·r, for a residual r that
// is linear in the weights. It has the dual value a, and r split as above − below. On the
// central path above·(high − a) and below·(a − low) are both μ.
//
// It is an array so that the rows' pairs can go on disk.
type pair [pairSize]float64

// The places in a pair. The two slacks, high − a and a − low, are kept instead of a, which would round them away.
const (
	above = iota
	below
	headroom
	footroom
	// These are the present direction.
	changeAbove
	changeBelow
	changeDual
	pairSize
)

func pairAt(pairs []float64, k int) *pair { return (*pair)(pairs[k*pairSize:]) }

// start puts a pair in the middle of its range, about as central as its residual allows.
func (p *pair) start(residual, low, high, mu float64) {
	half := (high - low) / 2
	*p = pair{above: max(0, residual) + mu/half, below: max(0, -residual) + mu/half, headroom: half, footroom: half}
}

// dual returns a.
func (p *pair) dual(low, high float64) float64 {
	if p[headroom] < p[footroom] {
		return high - p[headroom]
	}
	return low + p[footroom]
}

// gap returns the pair's complementarity after steps of some lengths.
func (p *pair) gap(primal, dual float64) float64 {
	return (p[above]+primal*p[changeAbove])*(p[headroom]-dual*p[changeDual]) +
		(p[below]+primal*p[changeBelow])*(p[footroom]+dual*p[changeDual])
}

// curvature returns how much a falls, in Newton's equations, for each unit that the residual does.
func (p *pair) curvature() float64 { return 1 / (p[above]/p[headroom] + p[below]/p[footroom]) }

// targets returns what the two products are to become: μ, less the second-order terms of the present direction.
func (p *pair) targets(mu float64) (forAbove, forBelow float64) {
	return mu + p[changeAbove]*p[changeDual], mu - p[changeBelow]*p[changeDual]
}

// dualChange returns Newton's change in a, if the residual is to become some value.
func (p *pair) dualChange(residual, mu float64) float64 {
	forAbove, forBelow := p.targets(mu)
	return p.curvature() * (residual - forAbove/p[headroom] + forBelow/p[footroom])
}

// aim sets the direction, given what the residual is to become.
func (p *pair) aim(residual, mu float64) {
	forAbove, forBelow := p.targets(mu)
	change := p.dualChange(residual, mu)
	p[changeAbove] = (forAbove+p[above]*change)/p[headroom] - p[above]
	p[changeBelow] = (forBelow-p[below]*change)/p[footroom] - p[below]
	p[changeDual] = change
}

// steepness returns the reciprocals of the longest primal and dual steps that keep the pair inside.
func (p *pair) steepness() (primal, dual float64) {
	return max(-p[changeAbove]/p[above], -p[changeBelow]/p[below]), max(p[changeDual]/p[headroom], -p[changeDual]/p[footroom])
}

// isVanishing reports whether the residual shrinks faster, along the direction, than the
// nearer slack does. It is then 0 at the optimum (El-Bakry, Tapia and Zhang 1994).
func (p *pair) isVanishing() bool {
	_, slackFalls := p.steepness()
	residualFalls := -(p[changeAbove] + p[changeBelow]) / (p[above] + p[below])
	return residualFalls > slackFalls
}

// move takes the steps, and forgets the direction.
func (p *pair) move(primal, dual float64) {
	*p = pair{
		above: p[above] + primal*p[changeAbove], below: p[below] + primal*p[changeBelow],
		headroom: p[headroom] - dual*p[changeDual], footroom: p[footroom] + dual*p[changeDual],
	}
}
