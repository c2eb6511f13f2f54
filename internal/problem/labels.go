package problem

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// Labels are statistics of the labels of some rows, leaving out the rows of weight 0.
// Those of two sets of rows can be merged, and the zero value is that of no rows.
type Labels struct {
	Count
	// Sum is the weighted sum of labels that are numbers.
	Sum float64
	// Numbers and Words count each distinct label, unless the task is known to be a
	// regression. They stop growing once they hold more than mostLabels.
	Numbers map[float64]Count
	Words   map[string]Count
	// FirstNumber and FirstWord are examples of each kind of label, or "" if there is none.
	FirstNumber, FirstWord string
	// AreSets says that a row may have any number of the Words.
	AreSets bool
	// Misfit is the first label that a regression would have to refuse, or nil.
	Misfit *Misfit
}

// mostLabels is how many distinct labels are counted. It bounds the memory that
// a continuous target takes, and is well above the most classes that a model can have.
const mostLabels = 1 << 17

// A Count is some rows and their total weight.
type Count struct {
	Rows   int
	Weight float64
}

func (c Count) plus(more Count) Count { return Count{c.Rows + more.Rows, c.Weight + more.Weight} }

// Add counts more rows, for a problem with the given options.
func (l *Labels) Add(rows *block.Set, opts Options) {
	check := NewNumberCheck(opts.Loss)
	l.AreSets = l.AreSets || cell.AreLabelSets(rows.LabelNames())
	for _, b := range rows.All() {
		l.addTotals(rows, b)
		if l.Misfit == nil && !opts.NeedClasses() {
			l.Misfit = check.firstMisfit(rows, b)
		}
		if opts.NamedTask() != spec.Regress && l.distinct() <= mostLabels {
			l.addDistinct(rows, b)
		}
	}
}

func (l *Labels) addTotals(rows *block.Set, b *block.Block) {
	count, sum := l.Count, l.Sum
	if b.Weight == nil {
		count, sum = count.plus(Count{b.Len(), float64(b.Len())}), sum+kernel.Sum(b.Label)
	}
	for i, weight := range b.Weight {
		if weight > 0 {
			count = count.plus(Count{1, weight})
			sum += weight * b.Label[i]
		}
	}
	l.Count, l.Sum = count, sum

	example := &l.FirstNumber
	if rows.LabelNames() != nil {
		example = &l.FirstWord
	}
	if *example == "" && b.Len() > 0 {
		*example = rows.LabelName(b.Label[0])
	}
}

// addDistinct keeps the counts of the block's first two labels out of the map,
// so that a problem of two classes never waits for it.
func (l *Labels) addDistinct(rows *block.Set, b *block.Block) {
	if b.Len() == 0 {
		return
	}
	pair := [2]float64{b.Label[0], math.NaN()}
	if other := slices.IndexFunc(b.Label, func(label float64) bool { return label != pair[0] }); other >= 0 {
		pair[1] = b.Label[other]
	}
	var counts [2]Count
	for i, label := range b.Label {
		slot := 0 // an index, since a branch on labels cannot be predicted
		if label == pair[1] {
			slot = 1
		}
		switch row := (Count{1, b.WeightOf(i)}); {
		case row.Weight == 0:
		case label == pair[slot]:
			counts[slot] = counts[slot].plus(row)
		default:
			l.addLabel(rows, label, row)
		}
	}
	for slot, count := range counts {
		if count.Rows > 0 {
			l.addLabel(rows, pair[slot], count)
		}
	}
}

func (l *Labels) addLabel(rows *block.Set, label float64, count Count) {
	switch {
	case l.AreSets:
		for word := range cell.Labels(rows.LabelName(label)) {
			tally(&l.Words, word, count)
		}
	case rows.LabelNames() != nil:
		tally(&l.Words, rows.LabelName(label), count)
	default:
		tally(&l.Numbers, label, count)
	}
}

func tally[Label comparable](counts *map[Label]Count, label Label, count Count) {
	if *counts == nil {
		*counts = map[Label]Count{}
	}
	if old, known := (*counts)[label]; known || len(*counts) <= mostLabels {
		(*counts)[label] = old.plus(count)
	}
}

// Merge adds the statistics of rows that come later.
func (l *Labels) Merge(later *Labels) {
	l.Count = l.plus(later.Count)
	l.Sum, l.AreSets = l.Sum+later.Sum, l.AreSets || later.AreSets
	l.FirstNumber = cmp.Or(l.FirstNumber, later.FirstNumber)
	l.FirstWord = cmp.Or(l.FirstWord, later.FirstWord)
	l.Misfit = cmp.Or(l.Misfit, later.Misfit)
	// The keys are sorted so that a full map keeps the same labels in every run.
	for _, number := range slices.Sorted(maps.Keys(later.Numbers)) {
		tally(&l.Numbers, number, later.Numbers[number])
	}
	for _, word := range slices.Sorted(maps.Keys(later.Words)) {
		tally(&l.Words, word, later.Words[word])
	}
}

func (l *Labels) distinct() int { return len(l.Numbers) + len(l.Words) }

// A Misfit is a label that a regression cannot take.
type Misfit struct{ Where, Reason string }

func (m *Misfit) Error() string { return m.Where + ": " + m.Reason }

// A NumberCheck finds the labels that a regression with some loss cannot take.
type NumberCheck struct {
	loss   loss.Loss
	domain loss.Domain
}

// NewNumberCheck returns the check for a loss, or for the default loss if that is nil.
func NewNumberCheck(l loss.Loss) NumberCheck {
	l = cmp.Or(l, defaultForNumbers)
	return NumberCheck{loss: l, domain: l.Profile().Domain}
}

// Accepts reports whether a label of some rows will do.
func (c NumberCheck) Accepts(rows *block.Set, label float64) bool {
	return c.domain.Contains(label) && math.Abs(label) <= feature.MaxNumber && rows.LabelNames() == nil
}

// Explain says why the label of row i of a block is not accepted.
func (c NumberCheck) Explain(rows *block.Set, b *block.Block, i int) *Misfit {
	misfit := &Misfit{Where: b.Where(i)}
	switch label := b.Label[i]; {
	case strings.HasSuffix(rows.LabelName(label), cell.LabelEnd):
		misfit.Reason = "the row has a list of labels, and a regression needs one number"
	case rows.LabelNames() != nil:
		misfit.Reason = fmt.Sprintf("the label %s is not a number, which a regression needs", text.Quote(rows.LabelName(label)))
	case !c.domain.Contains(label):
		misfit.Reason = loss.CheckTarget(c.loss, label).Error()
	default:
		misfit.Reason = fmt.Sprintf("the target %v is beyond the limit of ±%v; rescale it", label, feature.MaxNumber)
	}
	return misfit
}

func (c NumberCheck) firstMisfit(rows *block.Set, b *block.Block) *Misfit {
	if c.domain == loss.AnyNumber && rows.LabelNames() == nil && kernel.Survey(b.Label).Huge == 0 {
		return nil
	}
	for i, label := range b.Label {
		if !c.Accepts(rows, label) && b.WeightOf(i) > 0 {
			return c.Explain(rows, b, i)
		}
	}
	return nil
}
