package option

import (
	"fmt"
	"strings"
	"unicode"
)

// irregularFlags has the names whose flag is not the same words with hyphens.
var irregularFlags = map[string]string{
	"Balanced":     "--class-weight balanced",
	"C":            "-C",
	"ClassWeights": "--class-weight",
	"ExportJSON":   "--to json",
	"ExportONNX":   "--to onnx",
	"Learner":      "--stream",
	"NonNegative":  "--nonnegative",
	"Start":        "--init",
	"Tau":          "--quantile",
	"Tolerance":    "--tol",
	"Train":        "train",
	"Tune":         "tune",
	"Uncentred":    "--no-intercept",
	"Validation":   "--validate",
}

// Flag is the command line's [Spelling]: HashBits is --hash-bits. A name may be
// qualified, as Search.Folds is. An option that is set to true is the bare flag.
func Flag(m Mention) string {
	name := m.Name[strings.LastIndex(m.Name, ".")+1:]
	flag, irregular := irregularFlags[name]
	if !irregular {
		flag = "-" + hyphenate(name)
	}
	if m.Value == nil || m.Value == true {
		return flag
	}
	return fmt.Sprint(flag, " ", m.Value)
}

// hyphenate turns HashBits into -hash-bits.
func hyphenate(name string) string {
	var words strings.Builder
	for _, letter := range name {
		if unicode.IsUpper(letter) {
			words.WriteByte('-')
		}
		words.WriteRune(unicode.ToLower(letter))
	}
	return words.String()
}
