package cli

import (
	"fmt"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model/effect"
)

// describeEffects ranks a table's columns and pairs, and says where each is lowest and highest.
func describeEffects(effects []effect.Effect, classes []string) (s summary) {
	if len(effects) == 0 {
		return nil
	}
	heading := "effect on the score"
	if len(classes) == 2 {
		heading += " for " + text.Plain(classes[1])
	}
	s = summary{"", "column\timportance\t" + heading}
	for _, e := range effects {
		s.add(text.Plain(e.Name), "%s\t%s", text.Round(e.Importance), describeEffect(e))
	}
	return s
}

func describeEffect(e effect.Effect) string {
	if len(e.Values) != 1 {
		return e.Kind
	}
	values, common := e.Values[0], e.Common()
	lowest, highest := common[0], common[0]
	for _, cell := range common {
		if values[cell] < values[lowest] {
			lowest = cell
		}
		if values[cell] > values[highest] {
			highest = cell
		}
	}
	at := func(cell int) string {
		return text.Signed(values[cell]) + " at " + text.Plain(strings.Join(e.Labels(cell), " and "))
	}
	return fmt.Sprintf("%s, from %s to %s", e.Kind, at(lowest), at(highest))
}
