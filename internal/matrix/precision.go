package matrix

import "math"

// Float64Rounding is the relative error of one operation.
const Float64Rounding = 0x1p-53

// The errors of float64 arithmetic add up like a random walk, so a sum of n terms is
// within about √n roundings of the sum of their sizes (Higham and Mary 2019).
func roundingOfSum(terms float64) float64 { return Float64Rounding * (1 + math.Sqrt(terms)) }

// ScoreRounding returns the ρ for which a computed score is within ρ·Σⱼ|wⱼxⱼ| of that of the
// row as it was read.
func (p *Part) ScoreRounding() float64 {
	return p.Rounding() + roundingOfSum(float64(p.Entries())/float64(p.Len()))
}

// SumRounding returns the like ρ for a part's terms in Xᵀz.
func (m *Matrix) SumRounding(p *Part) float64 { return p.Rounding() + roundingOfSum(float64(m.Rows)) }

// IsDouble reports whether UseDouble has been called.
func (m *Matrix) IsDouble() bool { return m.double }

// UseDouble makes the rows give their values as they were read, in float64.
func (m *Matrix) UseDouble() {
	m.double = true
	if !m.source.Data.IsRounded() {
		return
	}
	m.source = m.source.WithCopy(m.source.Data.Double(m.source.Spare(), m.Threads))
	m.moments = nil
	m.shareMemory()
	at := 0
	for b := range m.pieces() {
		m.Parts[at].Block = b
		at++
	}
}

// IsRounded reports whether some row gives other values than were read.
func (m *Matrix) IsRounded() bool { return m.source.Data.IsRounded() }
