package problem

import (
	"maps"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/spec"
)

// fewLabels is the most distinct whole numbers that a table's target can have and still
// be in doubt between classes and a scale.
const fewLabels = 20

// task returns the task that the options state or, failing that, the one that the labels suggest.
// Words are classes, and so are two distinct numbers.
func (s Source) task(opts Options) (spec.Task, error) {
	labels := s.Labels
	switch {
	case opts.NamedTask() == spec.Regress:
		return spec.Regress, nil
	case opts.NeedClasses() || labels.FirstWord != "" || len(labels.Numbers) <= 2:
		return spec.Classify, nil
	}
	for number := range labels.Numbers {
		if number != math.Trunc(number) {
			return spec.Regress, nil
		}
	}
	return s.taskOfWholeNumbers()
}

// taskOfWholeNumbers takes labels that repeat for classes, as LIBSVM and VW files mean them.
// In a table a few whole numbers are as likely to be a rating or a count, so the user must say.
// So must they for more numbers, under a header such as "class".
func (s Source) taskOfWholeNumbers() (spec.Task, error) {
	distinct, rows := len(s.Labels.Numbers), s.Labels.Rows
	numbers, repeat := slices.Collect(maps.Keys(s.Labels.Numbers)), distinct < rows && distinct <= max(fewLabels, rows/2)
	least, most := slices.Min(numbers), slices.Max(numbers)
	// Very many classes are numbered one after another, as the values of a scale seldom are.
	mayBeClasses := distinct <= model.MaxClasses || most-least < 2*float64(distinct) && distinct <= mostLabels
	target := "the target"
	switch t := s.Coding.Table; {
	case t == nil && repeat && mayBeClasses:
		return spec.Classify, nil
	case t == nil && repeat && distinct <= mostLabels/2:
	case t != nil && (distinct <= fewLabels || repeat && mayBeClasses && namesClasses(t.Columns[t.Target].Name)):
		target += " " + text.Quote(t.Columns[t.Target].Name)
	default:
		return spec.Regress, nil
	}
	return "", option.Invalid("%s has %d distinct whole numbers, from %v to %v, which may be classes or a scale.\nSay which with %s or %s",
		target, distinct, least, most, option.Set("Task", string(spec.Classify)), option.Set("Task", string(spec.Regress)))
}

func namesClasses(header string) bool {
	return slices.Contains([]string{"class", "label", "category", "id", "code"}, cell.LastWord(header))
}
