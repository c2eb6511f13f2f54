package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// LIBLINEAR writes a model for liblinear-predict, or says what that cannot express.
func LIBLINEAR(w io.Writer, m *model.Model) error {
	features, err := checkLIBLINEAR(m)
	if err != nil {
		return fmt.Errorf("LIBLINEAR's format cannot express %w", err)
	}
	out, k, c := bufio.NewWriter(w), m.Scores(), m.Fit.Calibration
	fmt.Fprintf(out, "solver_type %s\nnr_class %d\n", solverType(m), max(2, k))
	if labels := slices.Clone(m.Classes()); labels != nil {
		if k == 1 { // there a score above 0 means the first
			slices.Reverse(labels)
		}
		fmt.Fprintln(out, "label", strings.Join(labels, " "))
	}
	hasBias := m.Fit.HasIntercept || c != nil
	fmt.Fprintf(out, "nr_feature %d\nbias %d\nw\n", features, map[bool]int{true: 1, false: -1}[hasBias])
	line := func(weight func(score int) float64) {
		for score := range k {
			out.Write(append(strconv.AppendFloat(out.AvailableBuffer(), weight(score), 'g', -1, 64), ' '))
		}
		out.WriteByte('\n')
	}
	for index := uint32(1); index <= features; index++ {
		j, known := m.Schema.Feature(index)
		line(func(score int) float64 {
			if !known {
				return 0
			} else if c != nil {
				return c.Slope * m.Weights[int(j)*k+score]
			}
			return m.Weights[int(j)*k+score]
		})
	}
	if intercepts := m.Intercepts(); hasBias {
		line(func(score int) float64 { return c.Logit(intercepts, score) })
	}
	return out.Flush()
}

// solverType returns one under which LIBLINEAR predicts as the model does. Its
// probabilities for many classes are not a softmax's, so it is told of none.
func solverType(m *model.Model) string {
	switch {
	case m.Classes() == nil:
		return "L2R_L2LOSS_SVR"
	case m.HasProbabilities() && m.Scores() == 1:
		return "L2R_LR"
	case m.HasProbabilities():
		return "MCSVM_CS"
	case m.Loss == loss.Hinge{}:
		return "L2R_L1LOSS_SVC_DUAL"
	}
	return "L2R_L2LOSS_SVC"
}

func checkLIBLINEAR(m *model.Model) (features uint32, err error) {
	const most = 1 << 27 // it has a line for each index up to the largest
	if m.Schema.Len() > 0 {
		features = slices.Max(m.Schema.Indices())
	}
	j, hasZero := m.Schema.Feature(0)
	switch coding := m.Schema.Coding(); {
	case coding.Table != nil:
		return 0, errors.New("a table's named columns; use --to onnx or --to json")
	case coding.VW != nil:
		return 0, errors.New("named VW features; use --to json")
	case coding.HashBits > 0:
		return 0, errors.New("hashed features; use --to json")
	case m.Loss == loss.Poisson{}:
		return 0, errors.New("the poisson loss, whose prediction is an exponential; use --to onnx")
	case hasZero && slices.ContainsFunc(m.Weights[int(j)*m.Scores():][:m.Scores()], func(w float64) bool { return w != 0 }):
		return 0, errors.New("index 0, since its indices start at 1; use --to onnx")
	case features > most:
		return 0, fmt.Errorf("index %d, since it lists every weight up to the largest index; use --to onnx", features)
	}
	for _, class := range m.Classes() {
		if n, err := strconv.ParseInt(class, 10, 32); err != nil || strconv.FormatInt(n, 10) != class {
			return 0, fmt.Errorf("the label %s, since its labels are 32-bit integers; use --to onnx", text.Quote(class))
		}
	}
	return features, nil
}
