package expand

import (
	"cmp"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
)

const (
	// mostPairs are as many as a person will look at, and each makes a row a dozen entries longer.
	mostPairs = 16
	// All pairs of fullyPaired factors are evaluated. A wider table's others must first pass the test of signs, and
	// shortlisted of them do.
	fullyPaired, shortlisted = 32, 256
	// signRows are used in that test. They show a pair whose product has the residual's sign in 53% of the rows.
	signRows = 1 << 13
)

func (s *screen) choosePairs(atLeastOne bool) []term {
	leading := s.leadingFactors()
	var candidates []term
	for k, first := range leading {
		for _, second := range leading[k+1:] {
			candidates = append(candidates, term{first, second})
		}
	}
	if len(leading) < s.pairable {
		candidates = append(candidates, s.shortlist()...)
		slices.SortFunc(candidates, compareTerms)
	}
	isUnfit := func(t term) bool { return s.isUnrepeated(t.first) || s.isUnrepeated(t.second) }
	return s.choose(slices.DeleteFunc(slices.Compact(candidates), isUnfit), mostPairs, atLeastOne)
}

// isUnrepeated reports whether a factor is the month of dates that span under two years. A pair with that would
// learn what happened in one week or another, which folds drawn at random cannot tell from a season.
func (s *screen) isUnrepeated(factor int) bool {
	const twoYears = 2*365 - 31 // from the first January to the second December
	f := &s.factors[factor]
	span := s.table.Columns[f.Column].Knots
	return f.Part == feature.Month && span[len(span)-1]-span[0] < twoYears
}

// leadingFactors returns, in order, the factors whose columns matter most to the model.
func (s *screen) leadingFactors() []int {
	all := make([]int, s.pairable)
	for k := range all {
		all[k] = k
	}
	slices.SortStableFunc(all, func(a, b int) int {
		return cmp.Compare(s.importance[s.factors[b].Column], s.importance[s.factors[a].Column])
	})
	return slices.Sorted(slices.Values(all[:min(len(all), fullyPaired)]))
}

// shortlist finds pairs that matter though neither column does alone. It splits each factor's rows in
// two, and counts how often the product of two splits has the sign of the residual. With a bit for each
// row, a pair takes about a hundred instructions, however many the rows.
func (s *screen) shortlist() []term {
	derivatives := s.derivatives[0][:min(signRows, len(s.derivatives[0]))]
	residuals := bitsOf(len(derivatives), func(i int) bool { return derivatives[i].slope > 0 })
	splits := make([][]uint64, s.pairable)
	for k := range splits {
		middle := medianNode(s.factors[k].Shares)
		splits[k] = bitsOf(len(derivatives), func(i int) bool { return int(s.nodes[k][i]) >= middle })
	}
	type scored struct {
		term
		lead int
	}
	var best []scored
	least := 0
	keepBest := func() {
		slices.SortStableFunc(best, func(a, b scored) int { return b.lead - a.lead })
		if len(best) > shortlisted {
			best, least = best[:shortlisted], best[shortlisted].lead
		}
	}
	signed := make([]uint64, len(residuals))
	for first := range splits {
		for word := range signed {
			signed[word] = splits[first][word] ^ residuals[word]
		}
		for second := first + 1; second < len(splits); second++ {
			lead := len(derivatives) - 2*differences(signed, splits[second])
			if lead = max(lead, -lead); lead > least {
				best = append(best, scored{term{first, second}, lead})
			}
		}
		if len(best) > 2*shortlisted {
			keepBest()
		}
	}
	keepBest()
	terms := make([]term, len(best))
	for k := range best {
		terms[k] = best[k].term
	}
	return terms
}

// medianNode returns the first node of the upper half, which is never the first of all.
func medianNode(shares []float64) int {
	node := 1
	for node < len(shares)-1 && floats.Sum(shares[:node])+shares[node]/2 < 0.5 {
		node++
	}
	return node
}

func bitsOf(rows int, isSet func(row int) bool) []uint64 {
	words := make([]uint64, (rows+63)/64)
	for row := range rows {
		if isSet(row) {
			words[row/64] |= 1 << (row % 64)
		}
	}
	return words
}

func differences(a, b []uint64) (count int) {
	for word := range a {
		count += bits.OnesCount64(a[word] ^ b[word])
	}
	return count
}
