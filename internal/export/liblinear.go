package export

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// LIBLINEAR writes a model for liblinear-predict, or says what that cannot express.
func LIBLINEAR(w io.Writer, m *model.Model) error {
	features, err := checkLIBLINEAR(m)
	if err != nil {
		return fmt.Errorf("LIBLINEAR's format cannot express %w", err)
	}
	out := bufio.NewWriter(w)
	k := m.Scores()
	c := m.Fit.Calibration
	fmt.Fprintf(out, "solver_type %s\nnr_class %d\n", solverType(m), max(2, k))
	if labels := slices.Clone(m.Classes()); labels != nil {
		if k == 1 { // there a score above 0 means the first
			slices.Reverse(labels)
		}
		fmt.Fprintln(out, "label", strings.Join(labels, " "))
	}
	hasBias := m.Fit.HasIntercept || c != nil
	bias := -1 // none
	if hasBias {
		bias = 1
	}
	fmt.Fprintf(out, "nr_feature %d\nbias %d\nw\n", features, bias)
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
			}
			if c != nil {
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
	case m.Loss.Traits().HasMargin() && m.Loss.Traits().MaxCurvature == 0: // the hinge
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
	case !m.IsDense():
		return 0, notDense(m)
	case coding.Table != nil:
		return 0, option.Errorf("a table's named columns; use %s or %s", toONNX, toJSON)
	case coding.VW != nil:
		return 0, option.Errorf("named VW features; use %s", toJSON)
	case coding.HashBits > 0:
		return 0, option.Errorf("hashed features; use %s", toJSON)
	case m.Loss.Traits().Link == loss.Log:
		return 0, option.Errorf("the %s loss, whose prediction is an exponential; use %s", m.Fit.Loss, toONNX)
	case m.Fit.HasOffset:
		return 0, option.Errorf("an offset; use %s", toJSON)
	case m.Fit.Threshold != nil:
		return 0, option.Errorf("a threshold; use %s or %s", toONNX, toJSON)
	case hasZero && slices.ContainsFunc(m.Weights[int(j)*m.Scores():][:m.Scores()], func(w float64) bool { return w != 0 }):
		return 0, option.Errorf("index 0, since its indices start at 1; use %s", toONNX)
	case features > most:
		return 0, option.Errorf("index %d, since it lists every weight up to the largest index; use %s", features, toONNX)
	}
	return features, checkWholeLabels(m, toONNX)
}
