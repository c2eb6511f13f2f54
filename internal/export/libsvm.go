package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// LIBSVM writes a kernel's model for svm-predict, or says what that cannot express. It leaves out any calibration.
func LIBSVM(w io.Writer, m *model.Model) error {
	if err := checkLIBSVM(m); err != nil {
		return fmt.Errorf("LIBSVM's format cannot express %w", err)
	}
	v, fit, out := m.Machine, &m.Fit, bufio.NewWriter(w)
	line := func(name string, values any) { fmt.Fprintln(out, name, strings.Trim(fmt.Sprint(values), "[]")) }
	kind, sign := "c_svc", 1.0
	if m.Classes() == nil {
		kind = "epsilon_svr"
	} else if m.IsBinary() { // there a margin above 0 means the first
		sign = -1
	}
	line("svm_type", kind)
	if fit.Kernel == spec.Polynomial {
		fmt.Fprintf(out, "kernel_type polynomial\ndegree %d\ncoef0 %v\n", fit.Degree, fit.Coef0)
	} else {
		line("kernel_type", fit.Kernel)
	}
	if fit.Kernel != spec.Linear {
		line("gamma", fit.Gamma)
	}
	line("nr_class", max(2, len(m.Classes())))
	line("total_sv", len(v.Rows))
	line("rho", floats.ScaleTo(make([]float64, v.Pairs()), -sign, m.Weights))
	if m.Classes() != nil {
		line("label", m.Classes())
		line("nr_sv", v.Sizes)
	}
	out.WriteString("SV\n")
	for i := range v.Rows {
		for _, beta := range v.Coefficients[i*v.Others():][:v.Others()] {
			out.Write(append(strconv.AppendFloat(out.AvailableBuffer(), sign*beta+0, 'g', -1, 64), ' '))
		}
		for _, t := range supportVector(m, i) {
			pair := append(strconv.AppendUint(out.AvailableBuffer(), uint64(t.Index), 10), ':')
			out.Write(append(strconv.AppendFloat(pair, t.Weight, 'g', -1, 64), ' '))
		}
		out.WriteByte('\n')
	}
	return out.Flush()
}

// supportVector returns the entries of one, in order of index.
func supportVector(m *model.Model, i int) (entries []feature.Term) {
	features, values := m.Machine.Vectors.Row(i)
	for k, j := range features {
		entries = append(entries, feature.Term{Index: m.Schema.Indices()[j], Weight: values[k]})
	}
	slices.SortFunc(entries, func(a, b feature.Term) int { return cmp.Compare(a.Index, b.Index) })
	return entries
}

func checkLIBSVM(m *model.Model) error {
	switch coding, span := m.Schema.Coding(), m.Schema.Span(); {
	case m.Machine == nil:
		return option.Errorf("a model with no %s; use %s", option.Name("Kernel"), option.Name("ExportLIBLINEAR"))
	case coding.IsNamed() || coding.HashBits > 0:
		return option.Errorf("named or hashed features; use %s", toJSON)
	case m.Fit.Threshold != nil:
		return option.Errorf("a threshold; use %s", toJSON)
	case span != nil && span[1] > math.MaxInt32:
		return option.Errorf("index %d, since its indices are 32-bit integers; use %s", span[1], toJSON)
	}
	return checkWholeLabels(m, toJSON)
}

// checkWholeLabels names another format in its refusal.
func checkWholeLabels(m *model.Model, other option.Mention) error {
	for _, class := range m.Classes() {
		if n, err := strconv.ParseInt(class, 10, 32); err != nil || strconv.FormatInt(n, 10) != class {
			return option.Errorf("the label %s, since its labels are 32-bit integers; use %s", text.Quote(class), other)
		}
	}
	return nil
}
