package cli

import (
	"cmp"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
)

// readFlags say how a file is written and, for training, what to make of it.
type readFlags struct {
	opts    datafile.Options
	crosses []string
	// threshold replaces that of the model that is loaded.
	threshold float64
	// defaultExpand, if it is set, takes the place of none.
	defaultExpand string
}

// A size is a flag's number of bytes.
type size int64

func (s *size) String() string { return "" }
func (s *size) Type() string   { return "size" }

func (s *size) Set(value string) error {
	bytes, err := humanize.ParseBytes(value)
	if err != nil || bytes == 0 || bytes > 1<<60 {
		return errors.New("give a size such as 512MiB or 4GiB")
	}
	*s = size(bytes)
	return nil
}

func (f *readFlags) register(set *pflag.FlagSet) {
	o := &f.opts
	set.StringVar(&o.Format, "format", "", "the `format`: libsvm, csv, tsv, vw, fasttext, parquet, jsonl, xlsx or npy\n(default: by its look)")
	set.StringVar(&o.Sheet, "sheet", "", "read this `sheet` of a workbook (default: the first)")
	set.StringVar(&o.Encoding, "encoding", "", "the text's `encoding`, such as windows-1252 (default: UTF-8)")
	set.BoolVar(&o.Header, "header", false, "a table has a header, even if it looks like data")
	set.BoolVar(&o.NoHeader, "no-header", false, "a table's first row is data")
	set.StringVar(&o.Decimal, "decimal", "", "the decimal `mark`, where 1,234 is ambiguous: point or comma")
	set.StringVar(&o.DateOrder, "date-order", "", "the `order`, where 01/02/2024 or 24-01-31 is ambiguous: dmy, mdy or ymd")
	set.Var((*size)(&o.Memory), "memory", "cap the process's memory at a `size` such as 4GiB (default: 2/3 of the machine's)")
	set.StringVar(&o.TempDir, "temp-dir", "", "keep what does not fit in memory in this `folder`")
}

func (f *readFlags) registerTraining(set *pflag.FlagSet) {
	o := &f.opts
	set.StringVar(&o.Target, "target", "", "the `column` to predict: a name, or a position from 1")
	set.StringVar(&o.LabelSeparator, "labels", "", "the target's cells have several labels, with this `separator` between them")
	set.StringVar(&o.Weight, "weight", "", "the `column` of each row's precision or importance")
	set.StringVar(&o.Frequency, "frequency", "", "the `column` of how many rows each stands for, in standard errors and folds too")
	set.StringVar(&o.Group, "group", "", "rows that share this `column`'s value share a fold, and are one cluster in standard\nerrors; it is not a feature")
	set.StringVar(&o.Offset, "offset", "", "add this `column` to the score, in prediction too")
	set.StringVar(&o.Exposure, "exposure", "", "the `column` of the time or size that a count or an amount is over; its logarithm is\nadded to the score, and the default loss is poisson")
	set.StringArrayVar(&o.Ignore, "ignore", nil, "leave out these `columns` or VW namespaces, with commas between")
	set.StringArrayVar(&o.Categorical, "categorical", nil, "read these `columns` as categories")
	set.StringArrayVar(&o.Numeric, "numeric", nil, "read these `columns` as numbers")
	set.StringArrayVar(&o.Text, "text", nil, "read these `columns` as free text")
	set.StringArrayVar(&f.crosses, "cross", nil, "add the products of two columns or namespaces, `a,b`; may be repeated")
	set.StringArrayVar(&o.Expand, "expand", nil, "give a table these `kinds` of feature: calendar, curves, codes, characters, pairs;\nor all, or none (default: none for train; tune keeps those that help)")
	set.StringArrayVar(&o.Missing, "missing", nil, "these `words`, with commas between, mean a missing cell (default: NA, null, ? and the like)")
	set.BoolVar(&o.NoScale, "no-scale", false, "use a table's numbers as written (default: standardise them)")
	set.IntVar(&o.HashBits, "hash-bits", 0, "hash names to 2^`b` features (default: keep them exact)")
	f.register(set)
}

// forTraining returns the options with which to read data for a fit.
func (f *readFlags) forTraining(fit descent.Options) (datafile.Options, error) {
	o := f.opts
	debug.SetMemoryLimit(max(o.HeapLimit(), 8<<20))
	o.Threads = fit.Threads
	// Streams and Spark need to be told these two, and other fits are spared some work.
	o.Uncentred = fit.NoIntercept
	o.Labels = labelsFor(fit)
	if slices.Equal(o.Expand, []string{"auto"}) && f.defaultExpand != "auto" {
		return o, wrongCallf("%s auto is for tune with an L2 penalty; name the kinds, such as %s curves,pairs", option.Name("Expand"), option.Name("Expand"))
	}
	if o.Expand == nil && fit.Kernel != "" {
		o.Expand = []string{"none"}
	} else if o.Expand == nil {
		o.Expand = []string{cmp.Or(f.defaultExpand, "none")}
	}
	for _, cross := range f.crosses {
		pair := strings.Split(cross, ",")
		if len(pair) != 2 {
			return o, wrongCallf("%s takes two names with a comma between, such as age,city; not %q", option.Name("Cross"), cross)
		}
		o.Cross = append(o.Cross, [2]string(pair))
	}
	return o, nil
}

// labelsFor returns what a fit's options say that the labels are.
func labelsFor(fit descent.Options) datafile.Labels {
	switch o := problem.Options(fit); {
	case o.NamedTask() == descent.Regress:
		return datafile.Numbers
	case o.NeedClasses():
		return datafile.Classes
	}
	return 0
}

func (f *readFlags) read(c *cobra.Command, paths []string, fit descent.Options) (*dataset.Dataset, error) {
	o, err := f.forTraining(fit)
	if err != nil {
		return nil, err
	}
	return datafile.ReadAll(c.Context(), paths, o)
}

// forLater returns the options with which to read another file beside the training data.
func (f *readFlags) forLater() datafile.Options {
	o := f.opts
	return datafile.Options{
		Format: o.Format, Sheet: o.Sheet, Encoding: o.Encoding, Header: o.Header, NoHeader: o.NoHeader,
		Decimal: o.Decimal, DateOrder: o.DateOrder, Memory: o.Memory, TempDir: o.TempDir,
	}
}

func (f *readFlags) readLater(c *cobra.Command, path string, schema dataset.Schema) (*dataset.Dataset, error) {
	o := f.forLater()
	o.Schema = schema
	data, err := datafile.Read(c.Context(), path, o)
	if err == nil {
		warnOf(c, cautionsAboutLaterRows(*block.Of(data).Notes()))
	}
	return data, err
}

// scan passes a file's rows to visit, and then says what it could not use.
func (f *readFlags) scan(c *cobra.Command, path string, schema dataset.Schema, visit func(*block.Set) error) error {
	o := f.opts
	o.Schema = schema
	debug.SetMemoryLimit(max(o.HeapLimit(), 8<<20))
	var notes block.Notes
	var all, featureless int
	err := datafile.Scan(c.Context(), path, o, func(rows *dataset.Dataset) error {
		notes.Add(*block.Of(rows).Notes())
		notes.Kept = nil
		all, featureless = all+rows.Rows(), featureless+block.Of(rows).EmptyRows()
		return visit(block.Of(rows))
	})
	if err == nil {
		warnOf(c, cautionsAboutLaterRows(notes))
	}
	// A table's columns are checked by name, and a model with a Span may have dropped its zero weights.
	if coding := feature.Of(schema).Coding(); err == nil && 2*featureless > all && coding.Table == nil && coding.Span == nil {
		warn(c, "%s had no feature that the model knows, so only its intercept scored them.", text.Plural(featureless, "row"))
	}
	return err
}
