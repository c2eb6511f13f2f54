package effect

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// findUnbounded marks the indicators whose best weight is infinite, because there is no penalty and their
// rows lack a class, or have no count above 0. The weight that they got is arbitrary. It returns nil if there can be none.
func findUnbounded(m *model.Model, rows *block.Set) []bool {
	if m.Fit.L2 > 0 || m.Fit.L1 > 0 || m.Fit.Run != nil || m.Loss.Traits().Link == loss.Identity {
		return nil
	}
	outcomes := map[float64]int{}
	kinds := max(1, len(m.Classes()))
	hasOutcome, isOther := make([]bool, m.Schema.Len()*kinds), make([]bool, m.Schema.Len())
	for _, b := range rows.All() {
		for i, label := range b.Label {
			if _, known := outcomes[label]; !known && kinds > 1 {
				outcomes[label] = len(outcomes)
			}
			x := b.Row(i)
			for k := range x.Len() {
				if j, value := x.Entry(k); value != 0 {
					isOther[j] = isOther[j] || value != 1
					seen := &hasOutcome[j*kinds+outcomes[label]]
					*seen = *seen || kinds > 1 || label > 0
				}
			}
		}
	}
	isUnbounded := make([]bool, m.Schema.Len())
	for j := range isUnbounded {
		isUnbounded[j] = !isOther[j] && slices.Contains(hasOutcome[j*kinds:][:kinds], false)
	}
	return isUnbounded
}

// unboundedParts returns those in which a row has a marked feature.
func (a *Attribution) unboundedParts(x kernel.Row, isUnbounded []bool) (parts []int) {
	for k := 0; isUnbounded != nil && k < x.Len(); k++ {
		if j, value := x.Entry(k); value != 0 && isUnbounded[j] && !slices.Contains(parts, a.PartOf(j)) {
			parts = append(parts, a.PartOf(j))
		}
	}
	return parts
}
