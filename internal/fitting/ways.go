package fitting

import (
	"reflect"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A Way is a way of training, or a set of them.
type Way uint

// The ways. Batch is the default solver, and Steps are the gradient methods. Kernel and Labels go with Batch or Search, and narrow them.
const (
	Batch Way = 1 << iota
	Search
	Steps
	Stream
	Spark
	Path
	Kernel
	Labels
)

// Restricted lists the options that only some ways take. The errors, the help and the manual's table all come from it.
var Restricted = []struct {
	Name string
	Ways Way
}{
	{"Solver", Steps},
	{"Kernel", Batch | Search | Kernel},
	{"Tolerance", Batch | Search | Path | Spark | Kernel | Labels},
	{"L1", Batch | Search | Stream | Labels},
	{"Offset", Batch | Search | Path | Stream},
	{"Exposure", Batch | Search | Path | Stream},
	{"PenaltyFactors", Batch | Search | Path},
	{"Increasing", Batch | Search | Path},
	{"Decreasing", Batch | Search | Path},
	{"NonNegative", Batch | Search | Path},
	{"NoIntercept", Batch | Search | Path | Steps | Stream | Spark | Labels},
	{"Balanced", Batch | Search | Path | Steps | Spark | Kernel | Labels},
	{"Calibrate", Batch | Search | Steps | Kernel},
	{"Group", Batch | Search | Steps | Kernel | Labels},
	{"Expand", Batch | Search | Steps},
	{"Errors", Batch | Steps},
	{"Checkpoint", Batch | Steps},
	{"Start", Batch | Stream},
	{"LabelSeparator", Batch | Search | Labels},
	{"Classes", Stream},
	{"HalfLife", Stream},
	{"SaveEvery", Stream},
	{"Memory", Batch | Search | Path | Steps | Stream | Kernel | Labels},
	{"TempDir", Batch | Search | Path | Steps | Stream | Kernel | Labels},
	{"Threads", Batch | Search | Path | Steps | Stream | Kernel | Labels},
}

// Way returns that of a fit of all the rows at once.
func (o Options) Way() Way {
	if o.Plan != nil {
		return Steps
	}
	return Batch
}

// has reports whether the options ask for something by name. A tolerance and a number of threads are only
// limits, which a program may set once for all its fits.
func (o Options) has(name string) bool {
	switch name {
	case "L1":
		return o.Penalty.L1 > 0
	case "Start":
		return o.Initial != nil
	case "Errors":
		return o.Errors != "" && o.Errors != spec.NoErrors
	case "Tolerance", "Threads":
		return false
	}
	field := reflect.ValueOf(o.Options).FieldByName(name)
	if field.Kind() == reflect.Slice || field.Kind() == reflect.Map {
		return field.Len() > 0
	}
	return field.IsValid() && !field.IsZero()
}

// Check refuses the first option that is given, and that the way does not take.
func (w Way) Check(isGiven func(name string) bool) error {
	for _, r := range Restricted {
		if r.Ways&w == 0 && isGiven(r.Name) {
			return w.Refuse(r.Name)
		}
	}
	return nil
}

// Refuse returns the error for an option that the way does not take.
func (w Way) Refuse(name string) error {
	return option.Invalid("%s is not available %w", option.Name(name), w.where())
}

// where names the way in a phrase. It is an error only so that it can mention options.
func (w Way) where() error {
	switch w {
	case Search:
		return option.Errorf("in %s", option.Name("Tune"))
	case Path:
		return option.Errorf("on a path")
	case Steps:
		return option.Errorf("with gd, sgd or asgd")
	case Stream:
		return option.Errorf("with %s", option.Name("Learner"))
	case Spark:
		return option.Errorf("on Spark")
	case Kernel:
		return option.Errorf("with a %s", option.Name("Kernel"))
	case Labels:
		return option.Errorf("for several labels a row, a fastText file or over %s classes", text.Count(model.MaxClasses))
	}
	return option.Errorf("without %s", option.Name("Learner"))
}
