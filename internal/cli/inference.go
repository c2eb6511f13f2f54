package cli

import (
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
)

// describeInference lists up to a given number of coefficients, in their own order. If there are more, it picks the surest.
func describeInference(m *model.Model, inference model.Inference, most int) (s summary) {
	shown := inference.MostSignificant(most)
	heading := "feature\tweight\tstandard error\tp-value\t95% interval"
	if ratio := m.RatioName(); ratio != "" {
		heading += "\t" + ratio
	}
	s = summary{"", heading}
	for _, c := range shown {
		line := fmt.Sprintf("%+.6g\t%.4g\t%s\t%.4g to %.4g", c.Weight, c.StandardError, c.PValueText(), c.Low, c.High)
		if c.Ratio != nil {
			line += "\t" + c.RatioText()
		}
		s.add(text.Plain(c.Feature), "%s", line)
	}
	s = append(s, "")
	if hidden := len(inference.Coefficients) - len(shown); hidden > 0 {
		s.add("not shown", "%s with larger p-values; --top lists more", text.Plural(hidden, "feature"))
	}
	for _, note := range m.InferenceNotes() {
		s.add(note[0], "%s", note[1])
	}
	return s
}
