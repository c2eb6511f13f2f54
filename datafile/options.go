package datafile

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
)

// Options says how to read. The zero value reads data to train on, and works out
// the rest. A column is a name, or a position from 1.
type Options struct {
	// Schema, from a model, reads data for that model to score. Features that
	// the model never saw count for nothing.
	Schema dataset.Schema
	// Unlabelled ignores the labels, and lets rows go without.
	Unlabelled bool

	// Format is "libsvm", "csv", "tsv", "vw", "parquet", "jsonl" or "xlsx".
	Format string
	// Sheet names a workbook's. By default it is the first that is visible and not empty.
	Sheet string
	// Encoding is a name such as "windows-1252". A byte-order mark overrides it.
	Encoding string
	// Header and NoHeader say whether a table has one, where its looks would mislead.
	Header, NoHeader bool
	// Decimal is "point" or "comma", and DateOrder is "dmy", "mdy" or "ymd". They settle
	// cells such as 1,234, 01/02/2024 and 24-01-31 where the rest of the file does not.
	Decimal, DateOrder string

	// The rest of these fields shape the schema that training data is given.

	// Target is the column to predict, and Weight the column of row weights.
	Target, Weight string
	// Frequency is a column that says how many rows each one stands for, in standard errors and folds too.
	// A weight is instead a precision or an importance.
	Frequency string
	// Offset is a column that is added to the score, and Exposure one whose logarithm is, such as
	// the time over which events were counted. Later files need them too.
	Offset, Exposure string
	// Group is a column whose equal cells mark rows that descent.Tune must keep in
	// one fold, and that standard errors take as one cluster. It gives no features, and later files need not have it. Cells match
	// as categories do, and a row whose cell is missing is a group of its own.
	Group string
	// Ignore leaves out columns or VW namespaces, and the others set a column's kind.
	Ignore, Categorical, Numeric, Text []string
	// Cross adds the products of pairs of columns or namespaces.
	Cross [][2]string
	// Expand gives a table more features: any of "calendar", "curves", "codes", "characters" and "pairs", or
	// "all". descent.Train and descent.Tune then both use those. By default Train uses none, and
	// Tune keeps those that help; "none" stops that. Tune tries characters only under "auto",
	// since they slow the reading.
	Expand []string
	// HashBits, if not 0, hashes names to at most 2^HashBits features.
	HashBits int
	// Uncentred scales a table's numbers without taking out their means. Training with no
	// intercept puts the means back by itself, so this only saves it a copy of the rows.
	// But it cannot do that for a stream, or for Cross with HashBits.
	Uncentred bool
	// NoScale uses a table's numbers as they are written, so that the penalty and
	// an SVM's margin are in the file's own units.
	NoScale bool
	// Missing replaces the usual list of cells that have no value, such as NA and ?.
	// An entry may have several, with commas between. An empty cell is always missing.
	Missing []string
	// Labels says what the labels will be taken for, if that is known. As Classes,
	// 3.1 and 3.10 are two labels; as Numbers they are one. Train and Tune tell
	// them apart by their own options. Only a stream, which cannot look back, needs this.
	Labels Labels

	// Keep names columns, or a VW file's "tag", whose cells dataset.Kept will give.
	Keep []string
	// KeepSpaces leaves those cells their outer spaces.
	KeepSpaces bool
	// Memory caps, in bytes, what reading and then training on the data take. By default
	// it is two thirds of what the machine or its container has. To hold the
	// whole process to it, also pass HeapLimit to debug.SetMemoryLimit.
	Memory int64
	// TempDir is the folder for what does not fit in memory, if not the system's.
	TempDir string
	// Threads limits the threads that parse; 0 means one for each processor.
	// The result does not depend on it.
	Threads int
}

// Labels says what a file's labels are.
type Labels int

// By default, labels that are numbers are classes if they have two values, or a few whole ones.
const (
	Classes Labels = iota + 1
	Numbers
)

func (l Labels) target() cell.Target {
	switch l {
	case Classes:
		return cell.ClassTarget
	case Numbers:
		return cell.NumberTarget
	}
	return cell.UnknownTarget
}

func (o Options) schema() *feature.Schema { return feature.Of(o.Schema) }

// HeapLimit returns the share of Memory that is for Go's heap.
func (o Options) HeapLimit() int64 { return spill.NewStore("", o.Memory).Heap() }

// ErrOptions matches the errors that options are to blame for, such as a column
// that the file lacks.
var ErrOptions = errors.New("invalid options")

type optionsError struct{ error }

func (e optionsError) Unwrap() error      { return e.error }
func (optionsError) Is(target error) bool { return target == ErrOptions }

func invalid(format string, args ...any) error { return optionsError{option.Errorf(format, args...)} }

// Check returns the error that reading would return for these options on any file.
func (o Options) Check() error {
	for _, choice := range []struct {
		name, value string
		among       []string
	}{
		{"Format", o.Format, []string{format.LIBSVM, "csv", "tsv", format.VW, format.Parquet, format.JSONL, format.Workbook}},
		{"Decimal", o.Decimal, records.Choices[records.Numbers]},
		{"DateOrder", o.DateOrder, append([]string{records.YearFirst}, records.Choices[records.Dates]...)},
	} {
		if choice.value != "" && !slices.Contains(choice.among, choice.value) {
			return invalid("%s must be one of %s; not %q", option.Name(choice.name), strings.Join(choice.among, ", "), choice.value)
		}
	}
	if o.Header && o.NoHeader {
		return invalid("%s and %s contradict each other", option.Name("Header"), option.Name("NoHeader"))
	}
	if o.HashBits < 0 || o.HashBits > feature.MaxHashBits {
		return invalid("%s must be from 1 to %d", option.Name("HashBits"), feature.MaxHashBits)
	}
	if o.Threads < 0 || o.Memory < 0 {
		return invalid("the threads and the memory must not be negative")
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
		return optionsError{err}
	case !request.IsNamed() || o.HashBits == 0:
		return nil
	case request.Has(feature.Characters):
		return invalid("%s cannot be hashed; leave it or %s out", option.Set("Expand", feature.Characters), option.Name("HashBits"))
	case o.Cross != nil:
		return invalid("%s cannot go with both %s and %s", option.Name("Expand"), option.Name("Cross"), option.Name("HashBits"))
	}
	return nil
}

// checkAgainst refuses options that ask for another coding than a streamed model's.
func (o Options) checkAgainst(c *feature.Coding) error {
	switch {
	case c.HashBits == 0:
		return errors.New("only a model that was trained on a stream can go on with one")
	case o.HashBits != 0 && o.HashBits != c.HashBits:
		return invalid("the model to go on from has %s, which cannot change", option.Set("HashBits", c.HashBits))
	case c.Table != nil:
		return blame(o.choices().CheckAgainst(c.Table))
	case c.VW != nil && (o.Cross != nil && !slices.Equal(o.Cross, c.VW.Crosses) || o.Ignore != nil && !slices.Equal(splitLists(o.Ignore), c.VW.Ignored)):
		return invalid("the model to go on from has another %s or %s, which cannot change", option.Name("Cross"), option.Name("Ignore"))
	}
	return nil
}

// checkFor refuses options that files of a format would ignore.
func (o Options) checkFor(kind, file string) error {
	isTable, isNamed := format.IsTable(kind), kind != format.LIBSVM
	if o.Sheet != "" && kind != format.Workbook {
		return invalid("%s is not a workbook, so it has no use for %s", file, option.Name("Sheet"))
	}
	refuse := func(name, detail string) error {
		return invalid("%s is in %s format, which has no use for %s%s; if it is a table, say %s",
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
		return nil, invalid("%s %q is unknown; use a name such as windows-1252, shift_jis or utf-16le", option.Name("Encoding"), o.Encoding)
	} else if e == unicode.UTF8 {
		return nil, nil
	}
	return e, nil
}

// labelPolicy returns how to read the numeric labels of LIBSVM and VW files under a coding.
func (o Options) labelPolicy(c *feature.Coding) labels.Policy {
	return labels.Policy{Named: &c.NamedLabels, Learning: o.Schema == nil, Target: o.Labels.target()}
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

func (o Options) choices() survey.Choices {
	return survey.Choices{
		Target: o.Target, Weight: o.Weight, Frequency: o.Frequency, Group: o.Group, Offset: o.Offset, Exposure: o.Exposure,
		Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, Text: o.Text,
		Crosses: o.Cross, HashBits: o.HashBits, Uncentred: o.Uncentred, NoScale: o.NoScale,
		Missing: splitLists(o.Missing), Labels: o.Labels.target(), Expand: o.request(), DateOrder: o.DateOrder,
	}
}
