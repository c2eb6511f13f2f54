package survey

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// Choices are the user's. A column is a name, or a position from 1.
type Choices struct {
	Target, Weight, Group              string
	Offset, Exposure, Frequency        string
	LabelSeparator                     string
	Ignore, Categorical, Numeric, Text []string
	Crosses                            [][2]string
	HashBits                           int
	Expand                             feature.Request
	// Uncentred scales numbers without taking out their means.
	Uncentred bool
	// NoScale uses numbers as they are written.
	NoScale bool
	// Missing, if not empty, replaces the usual list of cells with no value.
	Missing []string
	// DateOrder is the one that the user has stated, if any.
	DateOrder string
	// Labels says whether the target is known to be classes or numbers.
	Labels cell.Target
	// Unending means that later rows may have what the surveyed ones lack.
	Unending bool
}

// DefaultTargets are the names that make a column the target unasked.
var DefaultTargets = []string{"label", "target", "class", "y"}

// A Plan is the present guess at a table's columns. JSON can carry it.
type Plan struct {
	Choices
	Table  feature.Table
	Forced []feature.Kind // by column; "" if the cells decide
	Gather []feature.Statistic
	// Rejudged marks the columns that were judged from all their distinct values, after a pass that counted none.
	Rejudged []bool
	// NamedLabels is set once the target's numbers are found to be names of classes.
	NamedLabels bool
}

// A ChoiceError is a choice that does not fit the file's columns.
type ChoiceError struct{ error }

func (e ChoiceError) Unwrap() error { return e.error }

// NewPlan returns the plan that has seen no cells yet.
func NewPlan(file *records.Layout, choices Choices) (*Plan, error) {
	if file.IsFastText {
		choices.Text, choices.LabelSeparator = file.Names[1:2], " "
	}
	n := len(file.Names)
	p := &Plan{Choices: choices, Forced: make([]feature.Kind, n), Rejudged: make([]bool, n), Gather: make([]feature.Statistic, n), Table: feature.Table{
		Columns: make([]feature.Column, n), Weight: -1, HasHeader: file.HasHeader, Separator: file.Separator,
		IsFastText: file.IsFastText, KnowsUnits: true, MissingWords: choices.Missing, Request: choices.requestFor(n),
	}}
	if err := p.follow(file); err != nil {
		return nil, ChoiceError{file.OrOtherSheet(err)}
	}
	for at, name := range file.Names {
		c := &p.Table.Columns[at]
		c.Name = name
		c.Kind = feature.Category
		switch {
		case p.Table.IsWeight(at) || p.Table.IsOffset(at):
			c.Kind = feature.Number
		case p.Table.IsGroup(at):
			c.Kind = feature.Omitted
			c.Why = feature.TheGroup
		case p.Forced[at] == feature.Omitted || file.Unreadable[at] != "" && at != p.Table.Target:
			c.Kind = feature.Omitted
			c.Why = file.Unreadable[at]
		default:
			p.Gather[at] = feature.EvidenceOnly
		}
	}
	if choices.LabelSeparator != "" {
		p.separateLabels(choices.LabelSeparator)
	}
	return p, nil
}

// separateLabels makes the target's cells lists of labels. Those are not surveyed, but are named as they are read.
func (p *Plan) separateLabels(separator string) {
	t := &p.Table
	t.LabelSeparator, t.Columns[t.Target].Categories, p.Gather[t.Target] = separator, &feature.Categories{}, feature.NoStatistic
}

// LookForLabelLists does that if the file says that any of the first rows has a list for its target.
func (p *Plan) LookForLabelLists(sample *records.Batch, place int) {
	if p.Table.LabelSeparator == "" && slices.ContainsFunc(sample.ValuesOf(place), func(v records.Value) bool { return v.Type >= records.List }) {
		p.separateLabels(",")
	}
}

// requestFor returns the expansions that a table of a given number of columns is to be read for.
func (c Choices) requestFor(columns int) feature.Request {
	// The sketches of a wider table would take over 200 MB.
	const mostColumnsToTry = 2000
	// An expansion moves the hashes' indices, on which the hashes of their products depend.
	hasHashedProducts := c.HashBits > 0 && c.Crosses != nil
	if c.Expand.Optional && (c.Unending || hasHashedProducts || columns > mostColumnsToTry) {
		return feature.Request{}
	}
	return c.Expand
}

// CheckAgainst refuses choices that a finished table does not keep.
func (c Choices) CheckAgainst(t *feature.Table) error {
	c.Target = cmp.Or(c.Target, t.Columns[t.Target].Name)
	p, err := NewPlan(t.Layout(), c)
	if err != nil {
		return err
	}
	same := p.Table.Target == t.Target && (c.Weight == "" || p.Table.Weight == t.Weight) && (c.Crosses == nil || slices.Equal(p.Table.Crosses, t.Crosses))
	for at, kind := range p.Forced {
		same = same && (kind == "" || kind == t.Columns[at].Kind || kind == feature.Number && (t.Columns[at].IsNumeric() || t.Columns[at].Kind == feature.Vector))
		if column := t.Columns[at]; c.NoScale && t.IsFeature(at) && column.IsNumeric() {
			same = same && column.Centre == 0 && column.Scale == 1
		}
	}
	for _, places := range [][2]*int{{p.Table.Frequency, t.Frequency}, {p.Table.Offset, t.Offset}, {p.Table.Exposure, t.Exposure}} {
		same = same && (places[0] == nil || places[1] != nil && *places[0] == *places[1])
	}
	same = same && (c.Missing == nil || slices.Equal(c.Missing, t.MissingWords))
	if !same {
		return ChoiceError{errors.New("the model to go on from uses its columns in another way, which cannot change")}
	}
	return nil
}

// follow finds the columns that the choices name.
func (p *Plan) follow(file *records.Layout) (err error) {
	t := &p.Table
	finder := records.NewFinder(file)
	if t.Target, err = findTarget(file, p.Target); err != nil {
		return err
	}
	if p.Weight != "" {
		if t.Weight, err = finder.One(p.Weight); err != nil {
			return err
		} else if t.Weight == t.Target {
			return errors.New("one column cannot be both the target and the weight")
		}
	}
	kinds := []feature.Kind{feature.Omitted, feature.Category, feature.Number, feature.Text}
	for k, list := range [][]string{p.Ignore, p.Categorical, p.Numeric, p.Text} {
		columns, err := finder.List(list)
		if err != nil {
			return err
		}
		for _, at := range columns {
			if kind := kinds[k]; p.Forced[at] != "" && p.Forced[at] != kind || at == t.Weight ||
				at == t.Target && kind != feature.Category && kind != feature.Number {
				return fmt.Errorf("column %s is given two uses; choose one", text.Quote(file.Names[at]))
			}
			p.Forced[at] = kinds[k]
		}
	}
	for _, role := range []struct {
		name  string
		place **int
	}{{p.Group, &t.Group}, {p.Offset, &t.Offset}, {p.Exposure, &t.Exposure}, {p.Frequency, &t.Frequency}} {
		if *role.place, err = p.findUnused(role.name, file, finder); err != nil {
			return err
		}
	}
	for _, pair := range p.Crosses {
		var cross [2]int
		for k, name := range pair {
			if cross[k], err = finder.One(name); err != nil {
				return err
			}
		}
		slices.Sort(cross[:])
		if !slices.Contains(t.Crosses, cross) {
			t.Crosses = append(t.Crosses, cross)
		}
	}
	return nil
}

// findUnused returns the place of a column that has no use yet, or nil if the name is empty.
func (p *Plan) findUnused(name string, file *records.Layout, finder records.Finder) (*int, error) {
	if name == "" {
		return nil, nil
	}
	at, err := finder.One(name)
	if err != nil {
		return nil, err
	}
	isGivenAKind := p.Forced[at] != "" && p.Forced[at] != feature.Omitted
	if t := &p.Table; at == t.Target || t.IsWeight(at) || t.IsGroup(at) || t.IsOffset(at) || isGivenAKind {
		return nil, fmt.Errorf("column %s is given two uses; choose one", text.Quote(file.Names[at]))
	}
	return &at, nil
}

// Revise judges each column by a survey made under this plan, and reports whether
// the plan now needs what that survey lacks.
func (p *Plan) Revise(s *Survey) (again bool) {
	missing := p.Table.MissingRules()
	if s.Labels.NeedNames(p.Labels) || p.Unending && s.Labels.MayNeedNames(p.Labels) {
		p.NamedLabels = true
	}
	for at := range s.Columns {
		if p.Gather[at] != feature.NoStatistic && p.reviseColumn(at, &s.Columns[at], missing[at]) {
			again = true
		}
	}
	return again
}

func (p *Plan) reviseColumn(at int, seen *Column, missing *cell.MissingRule) (again bool) {
	c := &p.Table.Columns[at]
	gathered := p.Gather[at]
	if gathered == feature.ValueCounts {
		seen.observeValues(missing)
	}
	// Parquet has a type for dates, so strings that only might be dates are left as they are.
	if gathered == feature.DateMoments && seen.Moments.Unread > 0 && p.Table.Separator == 0 && p.Forced[at] == "" {
		p.Forced[at] = feature.Category
	}
	if !gathered.AreMoments() || !p.Rejudged[at] || p.Forced[at] != "" {
		c.Kind, c.Why = p.judge(at, &seen.Evidence)
	}
	if gathered.AreMoments() && !c.IsNumeric() {
		// Judging any other kind takes the number of distinct values, which was not counted.
		c.Kind, c.Unit, c.Years, c.IsAbbreviated = feature.Category, "", cell.Years{}, false
		p.Gather[at], p.Rejudged[at] = feature.EvidenceOnly, true
		return true
	}
	codesChanged := p.reviseCodes(c, &seen.Evidence)
	styleChanged := p.reviseStyle(c, &seen.Evidence)
	needed := p.statisticFor(at)
	p.Gather[at] = needed
	return codesChanged || styleChanged || needed != gathered && needed != feature.EvidenceOnly
}

// reviseStyle decides how a column's quantities are written, and reports whether that changes their values.
func (p *Plan) reviseStyle(c *feature.Column, e *Evidence) (changed bool) {
	before := c.Style()
	c.Unit, c.Years, c.IsAbbreviated = "", cell.Years{}, false
	switch c.Kind {
	case feature.Date:
		c.Years = e.Years.years(p.DateOrder)
		return !e.Years.readsAlike(before.Years, c.Years)
	case feature.Number:
		c.Unit, c.IsAbbreviated = e.unit(), e.areAbbreviated()
		after := c.Style()
		return before.HasWordUnit() != after.HasWordUnit() || before.IsAbbreviated != after.IsAbbreviated || before.Unit != c.Unit && (cell.IsClockUnit(before.Unit) || cell.IsClockUnit(c.Unit))
	}
	return false
}

// reviseCodes decides whether cells such as NA are values of a column, and reports
// whether that changes what was counted.
func (p *Plan) reviseCodes(c *feature.Column, e *Evidence) (changed bool) {
	var codes []string
	if c.Kind == feature.Category && p.Missing == nil {
		codes = e.codes()
	}
	switch {
	case c.Codes == nil:
		changed = codes != nil && e.Missing > 0
	case !slices.Equal(codes, c.Codes):
		changed = true
	}
	c.Codes = codes
	return changed
}

func (p *Plan) statisticFor(at int) feature.Statistic {
	hashed := p.HashBits > 0 && at != p.Table.Target
	needed := p.Table.Columns[at].Kind.Statistic(hashed)
	if needed == feature.TermCounts && p.Unending {
		return feature.EvidenceOnly // a stream's first rows do not give its vocabulary
	}
	return needed
}

// Surveyed returns the table to bind for a survey, which looks even at the columns
// that it may yet leave out.
func (p *Plan) Surveyed() *feature.Table {
	t := p.Table
	t.Columns = slices.Clone(t.Columns)
	for at, g := range p.Gather {
		if g != feature.NoStatistic {
			t.Columns[at].Kind = feature.Category
		}
	}
	return &t
}

// findTarget finds the column that is named or, failing that, the one with a usual name.
func findTarget(file *records.Layout, named string) (int, error) {
	f := records.NewFinder(file)
	if named != "" {
		return f.One(named)
	}
	var found []int
	for _, name := range DefaultTargets {
		for at, column := range file.Names {
			if string(cell.Fold(nil, []byte(column))) == name {
				found = append(found, at)
			}
		}
	}
	if len(found) != 1 {
		return 0, option.Errorf("name the column of %s to predict with %s. %s", file.File, option.Name("Target"), f.Describe())
	}
	return found[0], nil
}
