// Package export writes models and predictions in forms that other tools read.
package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/descent/descent/internal/model"
)

// JSON writes a model's classes and, for each score, its intercept and its
// nonzero weights by name, one to a line.
func JSON(w io.Writer, m *model.Model) error {
	classes, err := json.Marshal(m.Classes())
	if err != nil {
		return err
	}
	intercepts, err := json.Marshal(m.Intercepts())
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "{\"classes\": %s, \"intercept\": %s, \"weights\": [", classes, intercepts)
	for score := range m.Scores() {
		if score > 0 {
			out.WriteString(", ")
		}
		out.WriteString("{")
		separator := "\n  "
		for name, weight := range m.Terms(score) {
			key, err := json.Marshal(name)
			if err != nil {
				return err
			}
			line := append(append(append(out.AvailableBuffer(), separator...), key...), ": "...)
			out.Write(strconv.AppendFloat(line, weight, 'g', -1, 64))
			separator = ",\n  "
		}
		out.WriteString("\n}")
	}
	out.WriteString("]}\n")
	return out.Flush()
}
