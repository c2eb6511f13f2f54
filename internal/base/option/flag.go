package option

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// irregularFlags has the names whose flag is not the same words with hyphens.
var irregularFlags = map[string]string{
	"Balanced":        "--class-weight balanced",
	"C":               "-C",
	"ClassWeights":    "--class-weight",
	"ExportJSON":      "--to json",
	"ExportLIBLINEAR": "--to liblinear",
	"ExportLIBSVM":    "--to libsvm",
	"ExportONNX":      "--to onnx",
	"LabelSeparator":  "--labels",
	"Path":            "path",
	"Learner":         "--stream",
	"NonNegative":     "--nonnegative",
	"PenaltyFactors":  "--penalty-factor",
	"Splits":          "--cv",
	"Start":           "--init",
	"Tau":             "--quantile",
	"Tolerance":       "--tol",
	"Train":           "train",
	"Tune":            "tune",
	"Uncentred":       "--no-intercept",
	"Validation":      "--validate",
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

// OfFlag mentions the option that a flag stands for, given without its hyphens.
func OfFlag(flag string) Mention {
	var name string
	for word := range strings.SplitSeq(flag, "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return Name(name)
}

// irregularParameters has the flags whose parameter in Python is not the same words with underscores.
var irregularParameters = map[string]string{
	"--class-weight balanced": `class_weight="balanced"`,
	"--cost":                  "C",
	"-C":                      "C",
	"--group":                 "groups",
	"--init":                  "warm_start",
	"--no-intercept":          "fit_intercept=False",
	"--seed":                  "random_state",
	"--stream":                "partial_fit",
	"--task classify":         "a classifier",
	"--task regress":          "a regressor",
	"--threads":               "n_jobs",
	"--weight":                "sample_weight",
	"train":                   "tune=False",
	"tune":                    "tune=True",
}

// Parameter is Python's [Spelling]: HashBits is hash_bits.
func Parameter(m Mention) string {
	flag := Flag(Name(m.Name))
	if whole, irregular := irregularParameters[Flag(m)]; irregular {
		return whole
	}
	name := cmp.Or(irregularParameters[flag], strings.ReplaceAll(strings.TrimPrefix(flag, "--"), "-", "_"))
	switch value := m.Value.(type) {
	case nil:
		return name
	case bool:
		return name + "=True"
	case string, fmt.Stringer:
		return fmt.Sprintf("%s=%q", name, strings.Trim(fmt.Sprint(value), "'"))
	}
	return fmt.Sprint(name, "=", m.Value)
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
