package problem

import (
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// Signs say which weights must keep to one side of 0.
type Signs struct {
	// named has +1 or −1 for a table's columns, by place, or for numbered features, by index.
	named                  map[int]int8
	increasing, decreasing []string
	// all says that every weight is at least 0.
	all bool
}

// HasSigns reports whether the options keep any weight to one side of 0.
func (o Options) HasSigns() bool { return o.NonNegative || len(o.Increasing)+len(o.Decreasing) > 0 }

func (p *Problem) setSigns(opts Options, c *feature.Coding) (err error) {
	switch {
	case !opts.HasSigns():
		return nil
	case len(p.Classes) > 2 || p.ByLabel:
		return option.Invalid("a model of over two classes cannot take %s, %s or %s", option.Name("Increasing"), option.Name("Decreasing"), option.Name("NonNegative"))
	}
	s := &p.Signs
	*s = Signs{named: map[int]int8{}, all: opts.NonNegative}
	if s.increasing, err = s.add(opts.Increasing, 1, c); err != nil {
		return err
	}
	if s.decreasing, err = s.add(opts.Decreasing, -1, c); err != nil {
		return err
	}
	if s.all && s.decreasing != nil {
		return option.Invalid("%s and %s contradict each other", option.Name("NonNegative"), option.Name("Decreasing"))
	}
	return s.checkProducts(c.Table)
}

// add gives a sign to some lists of columns, and returns their own names.
func (s *Signs) add(lists []string, sign int8, c *feature.Coding) (names []string, err error) {
	if len(lists) == 0 {
		return nil, nil
	}
	name := map[int8]string{1: "Increasing", -1: "Decreasing"}[sign]
	places, err := findColumns(lists, c, name)
	for _, at := range places {
		name := strconv.Itoa(at)
		if c.Table != nil {
			column := &c.Table.Columns[at]
			if name = column.Name; column.Why != feature.Constant && (!c.Table.IsFeature(at) || !column.IsNumeric()) {
				return nil, option.Invalid("only a column of numbers or dates can have a sign; %s is not one (%s)", text.Quote(name), c.Table.Use(at, false))
			}
		}
		switch s.named[at] {
		case -sign:
			return nil, option.Invalid("column %s cannot be both increasing and decreasing", text.Quote(name))
		case 0:
			s.named[at], names = sign, append(names, name)
		}
	}
	return names, err
}

// findColumns returns the places in a table, or else the indices, that an option lists.
func findColumns(lists []string, c *feature.Coding, optionName string) (places []int, err error) {
	switch {
	case c.Table != nil:
		if places, err = c.Table.Find(lists); err != nil {
			return nil, option.Invalid("%w", err)
		}
		return places, nil
	case c.IsNamed() || c.HashBits > 0:
		return nil, option.Invalid("%s is not available for VW's features, or hashed ones", option.Name(optionName))
	}
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		index, err := strconv.ParseUint(strings.TrimSpace(name), 10, 32)
		if err != nil {
			return nil, option.Invalid("the features are numbered, so %s is for an index, not %s", option.Name(optionName), text.Quote(name))
		}
		places = append(places, int(index))
	}
	return places, nil
}

// checkProducts refuses the features through which a column could move the score either way.
func (s *Signs) checkProducts(t *feature.Table) error {
	if t == nil {
		return nil
	}
	if s.all && t.Request.IsNamed() && (t.Request.Has(feature.Pairs) || t.Request.Has(feature.Calendar)) {
		return option.Invalid("under %s, %s can add only curves and characters", option.Name("NonNegative"), option.Name("Expand"))
	}
	for _, cross := range t.Crosses {
		for _, at := range cross {
			if s.Bind(at) && t.Columns[at].IsNumeric() {
				return option.Invalid("column %s has a sign, so it cannot be crossed", text.Quote(t.Columns[at].Name))
			}
		}
	}
	return nil
}

// Bind reports whether a table's column has a sign.
func (s *Signs) Bind(column int) bool { return s.all || s.named[column] != 0 }

// Of returns each feature's sign, which is 0 if it is free. It returns nil if there are none.
func (s *Signs) Of(schema *feature.Schema) []int8 {
	switch {
	case s.all:
		return slices.Repeat([]int8{1}, schema.Len())
	case len(s.named) == 0:
		return nil
	}
	c, signs := schema.Coding(), make([]int8, schema.Len())
	for j, index := range schema.Indices() {
		if c.Table == nil {
			signs[j] = s.named[int(index)]
		} else if column, rises := c.RisesWith(index); rises {
			signs[j] = s.named[column]
		}
	}
	return signs
}
