package ingest

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
	"github.com/descent/descent/spec"
)

// Options are the user's.
type Options spec.Reading

func (o Options) target() cell.Target {
	switch o.Labels {
	case spec.Classes:
		return cell.ClassTarget
	case spec.Numbers:
		return cell.NumberTarget
	}
	return cell.UnknownTarget
}

func (o Options) schema() *feature.Schema { return feature.Of(o.Schema) }

// Opening returns what the options say about opening a table of some format.
func (o Options) Opening(kind string) table.Opening {
	return table.Opening{
		Format: kind, Sheet: o.Sheet, Tabs: o.Format == "tsv", Header: o.Header, NoHeader: o.NoHeader,
		Target: o.Target, Notation: o.notation(),
	}
}

// Check returns the error that reading would return for these options on any file.
func (o Options) Check() error {
	for _, choice := range []struct {
		name, value string
		among       []string
	}{
		{"Format", o.Format, []string{format.LIBSVM, "csv", "tsv", format.VW, format.Parquet, format.JSONL, format.Workbook, format.FastText, format.NumPy}},
		{"Decimal", o.Decimal, records.Choices[records.Numbers]},
		{"DateOrder", o.DateOrder, append([]string{records.YearFirst}, records.Choices[records.Dates]...)},
	} {
		if choice.value != "" && !slices.Contains(choice.among, choice.value) {
			return option.Invalid("%s must be one of %s; not %q", option.Name(choice.name), strings.Join(choice.among, ", "), choice.value)
		}
	}
	if o.Header && o.NoHeader {
		return option.Invalid("%s and %s contradict each other", option.Name("Header"), option.Name("NoHeader"))
	}
	if o.HashBits < 0 || o.HashBits > feature.MaxHashBits {
		return option.Invalid("%s must be from 1 to %d", option.Name("HashBits"), feature.MaxHashBits)
	}
	if o.Threads < 0 || o.Memory < 0 {
		return option.Invalid("the threads and the memory must not be negative")
	}
	if err := o.checkExpand(); err != nil {
		return err
	}
	_, err := o.encoding()
	return err
}

// request returns the expansions that valid options ask for.
func (o Options) request() feature.Request {
	request, _ := feature.ParseRequest(splitLists(o.Expand))
	return request
}

func (o Options) checkExpand() error {
	request, err := feature.ParseRequest(splitLists(o.Expand))
	switch {
	case err != nil:
		return option.Invalid("%w", err)
	case !request.IsNamed() || o.HashBits == 0:
		return nil
	case request.Has(feature.Characters):
		return option.Invalid("%s cannot be hashed; leave it or %s out", option.Set("Expand", feature.Characters), option.Name("HashBits"))
	case o.Cross != nil:
		return option.Invalid("%s cannot go with both %s and %s", option.Name("Expand"), option.Name("Cross"), option.Name("HashBits"))
	}
	return nil
}

// checkAgainst refuses options that ask for another coding than a streamed model's.
func (o Options) checkAgainst(c *feature.Coding) error {
	switch {
	case o.HashBits != 0 && o.HashBits != c.HashBits+c.LaterHashBits:
		return option.Invalid("the model to go on from has %s, which cannot change", option.Set("HashBits", c.HashBits+c.LaterHashBits))
	case c.Table != nil:
		return blame(o.Choices().CheckAgainst(c.Table))
	case c.VW != nil && (o.Cross != nil && !slices.Equal(o.Cross, c.VW.Crosses) || o.Ignore != nil && !slices.Equal(splitLists(o.Ignore), c.VW.Ignored)):
		return option.Invalid("the model to go on from has another %s or %s, which cannot change", option.Name("Cross"), option.Name("Ignore"))
	}
	return nil
}

// checkFor refuses options that files of a format would ignore.
func (o Options) checkFor(kind, file string) error {
	isTable, isNamed := format.IsTable(kind), kind != format.LIBSVM
	if o.Sheet != "" && kind != format.Workbook {
		return option.Invalid("%s is not a workbook, so it has no use for %s", file, option.Name("Sheet"))
	}
	refuse := func(name, detail string) error {
		return option.Invalid("%s is in %s format, which has no use for %s%s; if it is a table, say %s",
			file, strings.ToUpper(kind), option.Name(name), detail, option.Set("Format", "csv"))
	}
	if !isTable && o.Keep != nil && !slices.Equal(o.Keep, []string{"tag"}) {
		return refuse("Keep", " of anything but the tag")
	}
	for _, setting := range []struct {
		name        string
		given, fits bool
	}{
		{"Target", o.Target != "", isTable},
		{"LabelSeparator", o.LabelSeparator != "" && (o.LabelSeparator != "," || isNamed), isTable},
		{"Weight", o.Weight != "", isTable},
		{"Frequency", o.Frequency != "", isTable},
		{"Offset", o.Offset != "", isTable},
		{"Exposure", o.Exposure != "", isTable},
		{"Group", o.Group != "", isTable},
		{"Categorical", o.Categorical != nil, isTable},
		{"Numeric", o.Numeric != nil, isTable},
		{"Text", o.Text != nil, isTable},
		{"Expand", o.request().IsNamed(), isTable},
		{"Missing", o.Missing != nil, isTable},
		{"Decimal", o.Decimal != "", isTable},
		{"DateOrder", o.DateOrder != "", isTable},
		{"Header", o.Header, isTable},
		{"NoHeader", o.NoHeader, isTable},
		{"Ignore", o.Ignore != nil, isNamed},
		{"Cross", o.Cross != nil, isNamed},
		{"Keep", o.Keep != nil, isNamed},
	} {
		if setting.given && !setting.fits {
			return refuse(setting.name, "")
		}
	}
	return nil
}

func (o Options) encoding() (encoding.Encoding, error) {
	if o.Encoding == "" {
		return nil, nil
	}
	e, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, option.Invalid("%s %q is unknown; use a name such as windows-1252, shift_jis or utf-16le", option.Name("Encoding"), o.Encoding)
	} else if e == unicode.UTF8 {
		return nil, nil
	}
	return e, nil
}

// labelPolicy returns how to read the numeric labels of LIBSVM and VW files under a coding.
func (o Options) labelPolicy(c *feature.Coding) labels.Policy {
	return labels.Policy{Named: &c.NamedLabels, Learning: o.Schema == nil, Target: o.target()}
}

func splitLists(lists []string) (names []string) {
	for _, list := range lists {
		names = append(names, strings.Split(list, ",")...)
	}
	return names
}

func (o Options) notation() records.Notation {
	return records.Notation{records.Numbers: o.Decimal, records.Dates: o.DateOrder}
}

// Choices returns what the options say of the columns.
func (o Options) Choices() survey.Choices {
	return survey.Choices{
		Target: o.Target, LabelSeparator: o.LabelSeparator, Weight: o.Weight, Frequency: o.Frequency, Group: o.Group, Offset: o.Offset, Exposure: o.Exposure,
		Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, Text: o.Text,
		Crosses: o.Cross, HashBits: o.HashBits, Uncentred: o.Uncentred, NoScale: o.NoScale,
		Missing: splitLists(o.Missing), Labels: o.target(), Expand: o.request(), DateOrder: o.DateOrder,
	}
}
