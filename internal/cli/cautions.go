package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/records"
)

// This file words what a user must hear of though the work went on. The command and Python both use it.

type cautions []error

func (c *cautions) add(format string, args ...any) { *c = append(*c, option.Errorf(format, args...)) }

func warnOf(c *cobra.Command, all cautions) {
	for _, caution := range all {
		warn(c, "%s", withFlags(caution))
	}
}

func cautionsAboutTrainingRows(notes block.Notes) cautions {
	all := cautionsAboutRows(notes)
	if far := notes.Odd[feature.FarNumber]; far.Rows > 0 {
		all.add("%s had a number far from all the others in %s, such as %s.\n"+
			"Such a cell can decide its column's weight alone. Mend it or, if it is real, name the column in %s.",
			text.Plural(far.Rows, "row"), columnsOf(far), exampleOf(far), option.Name("Numeric"))
	}
	if notes.Queries > 0 {
		all.add("%s had a qid, but queries are not ranked: each row's label is fitted by itself.", text.Plural(notes.Queries, "row"))
	}
	return all
}

func cautionsAboutLaterRows(notes block.Notes) cautions {
	all := cautionsAboutRows(notes)
	if far := notes.Odd[feature.FarNumber]; far.Rows > 0 {
		all.add("%s had a number far outside the training data's range in %s, such as %s; those predictions are guesses.",
			text.Plural(far.Rows, "row"), columnsOf(far), exampleOf(far))
	}
	return all
}

func cautionsAboutRows(notes block.Notes) (all cautions) {
	if notes.Skipped > 0 {
		all.add("skipped %s with no target.", text.Plural(notes.Skipped, "row"))
	}
	if leftOut := describeLeftOut(notes.LeftOut); leftOut != "" {
		all.add("left out %s.", leftOut)
	}
	if notes.PassedOver != nil {
		all.add("passed over %s, since a name that starts with _ or a dot is hidden. Rename any that is data.", text.List(notes.PassedOver))
	}
	if notes.Empty > 0 {
		all.add("ignored %s in which every cell is empty.", text.Plural(notes.Empty, "row"))
	}
	if unseen := notes.Odd[feature.UnseenCategory]; unseen.Rows > 0 {
		all.add("%s had a category that training never saw, such as %s in column %s; it counts for nothing.",
			text.Plural(unseen.Rows, "row"), text.Quote(unseen.Example), text.Quote(unseen.Columns[0]))
	}
	if other := notes.Odd[feature.OtherZoning]; other.Rows > 0 {
		all.add("times with a zone and without one are mixed in %s: %s, such as %s, and most training rows are written differently.\n"+
			"A time with no zone is taken as UTC, and its hour as written. Write them all one way.",
			columnsOf(other), text.Plural(other.Rows, "row"), exampleOf(other))
	}
	return all
}

func columnsOf(cells block.OddCells) string { return quoteColumns(cells.Columns) }

func quoteColumns(names []string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, text.Quote(name))
	}
	if len(names) == 1 {
		return "column " + quoted[0]
	}
	return "columns " + text.List(quoted)
}

func exampleOf(cells block.OddCells) string {
	if cells.Source == "" {
		return text.Quote(cells.Example)
	}
	return fmt.Sprintf("%s at %s %d", text.Quote(cells.Example), cells.Source, cells.Line)
}

// describeLeftOut says what a file had that is not data, if anything.
func describeLeftOut(leftOut records.LeftOut) string {
	if leftOut[records.OtherSheets] > 0 {
		return leftOut.String() + "; --sheet names the one to read"
	}
	return leftOut.String()
}

func cautionsAboutFit(m *model.Model) (all cautions) {
	fit := m.Fit
	if !fit.Converged && fit.Run == nil && fit.ProgressiveLoss == nil {
		all.add("the fit stopped %s, short of %s %g.\n"+
			"A larger penalty, features of like size or a looser %s would help.", shortfall(fit), option.Name("Tolerance"), fit.Tolerance, option.Name("Tolerance"))
	}
	if fit.Features == 0 {
		all.add("the data gave no features, so the model says the same of every row.")
	}
	if fit.Receding {
		all.add("some features separate part of the rows, so with no penalty no finite optimum exists.\n"+
			"The predictions are settled but those weights are not; a small %s would settle them.", option.Name("L2"))
	}
	if fit.Leaks != nil {
		all.add("%s may leak the target: it is filled in, or left empty, for one outcome alone.\n"+
			"If that happens only once the outcome is known, no score here will hold later; leave it out with %s.", quoteColumns(fit.Leaks), option.Name("Ignore"))
	}
	return all
}

// cautionsInSummary are for those who do not see the summary, which tells of these things in its own way.
func cautionsInSummary(m *model.Model) (all cautions) {
	if overdispersion := m.Overdispersion(); overdispersion != "" {
		all.add("the counts are overdispersed: their dispersion is %s.", overdispersion)
	}
	t := m.Schema.Coding().Table
	if t == nil {
		return all
	}
	var identifiers []string
	for _, c := range t.Columns {
		if c.Why == feature.Identifier {
			identifiers = append(identifiers, c.Name)
		}
	}
	if identifiers != nil {
		all.add("left out %s as an identifier, since nearly every cell is different; %s, %s or %s would keep it.", quoteColumns(identifiers), option.Name("Categorical"), option.Name("Numeric"), option.Name("Text"))
	}
	if merged := describeMergedLabels(t); merged != "" {
		all.add("%s.", merged)
	}
	return all
}

func describeMergedLabels(t *feature.Table) string {
	if t == nil || t.Columns[t.Target].MergedLabels == nil {
		return ""
	}
	labels := t.Columns[t.Target].MergedLabels
	return fmt.Sprintf("labels such as %s and %s were taken for one class", text.Quote(labels[0]), text.Quote(labels[1]))
}
