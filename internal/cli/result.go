package cli

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/modelfile"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// modelFlags are those of every command that makes a model.
type modelFlags struct {
	fit                 fitFlags
	modelPath, validate string
	asJSON, calibrate   bool
}

func (f *modelFlags) register(c *cobra.Command) {
	c.Flags().StringVarP(&f.modelPath, "output", "o", "", "write the model to `MODEL`")
	c.Flags().BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
	c.Flags().StringVar(&f.validate, "validate", "", "also measure the model on `DATA`")
	c.Flags().BoolVar(&f.calibrate, "calibrate", false, "give a hinge loss probabilities, fitted to held-out scores")
}

// check finds out, before any long work, whether the files will do.
func (f *modelFlags) check(inputs []string) error {
	if f.modelPath == "" || f.modelPath == "-" {
		return wrongCallf("name a file for the model with -o, such as -o my.model")
	}
	if _, err := os.Stat(f.validate); err != nil && f.validate != "" && f.validate != "-" {
		return err
	}
	return modelfile.Kind.Check(f.modelPath, append([]string{f.validate}, inputs...)...)
}

// trained is what a fit has to report.
type trained struct {
	model      *descent.Model
	notes      block.Notes
	partitions int
	took       seconds
	validation *spec.Metrics
}

type seconds struct {
	Read float64 `json:"read"`
	Fit  float64 `json:"fit"`
}

// batch reads all the data, fits it, and saves the model.
func (f *modelFlags) batch(c *cobra.Command, paths []string, opts descent.Options,
	fit func(*dataset.Dataset, descent.Options, *progress) (*descent.Model, error),
) (t trained, err error) {
	bar := startProgress(opts.Tolerance)
	defer bar.stop()
	opts.Progress = bar.show

	start := time.Now()
	data, err := f.fit.data.read(c, paths, opts)
	if err != nil {
		return t, err
	}
	read := time.Now()
	paceCollector()
	t.notes = *block.Of(data).Notes()
	if t.model, err = fit(data, opts, bar); err != nil {
		return t, err
	}
	t.took = seconds{read.Sub(start).Seconds(), time.Since(read).Seconds()}
	return t, modelfile.Kind.Write(c.Context(), f.modelPath, t.model.Write)
}

// validateAndReport is report after measuring the model on any --validate file.
func (f *modelFlags) validateAndReport(c *cobra.Command, t trained) error {
	if f.validate == "" {
		return f.report(c, t)
	}
	later := readFlags{opts: f.fit.data.forLater()}
	result, err := later.evaluate(c, f.validate, model.Of(t.model), nil)
	if err == nil {
		t.validation = &result
	}
	return cmp.Or(f.report(c, t), err)
}

func (f *modelFlags) report(c *cobra.Command, t trained) error {
	m, notes := model.Of(t.model), t.notes
	fit, coding := &m.Fit, m.Schema.Coding()
	notes.Empty = 0 // there is nothing to learn from those
	if !f.asJSON {
		notes.LeftOut = records.LeftOut{} // the summary has it
	}
	warnOf(c, slices.Concat(cautionsAboutTrainingRows(notes), cautionsAboutFit(m)))
	if f.asJSON {
		warnOf(c, cautionsInSummary(m))
		return printJSON(c, fit, struct {
			Skipped    int            `json:"skipped_rows,omitempty"`
			LeftOut    int            `json:"skipped_lines,omitempty"`
			HashBits   int            `json:"hash_bits,omitempty"`
			Partitions int            `json:"partitions,omitempty"`
			Validation map[string]any `json:"validation,omitempty"`
			Seconds    seconds        `json:"seconds"`
		}{notes.Skipped + notes.LeftOut[records.Unexposed], notes.LeftOut.Lines(), coding.HashBits, t.partitions, metricsJSON(t.validation), t.took})
	}
	s := describeModel(t.model)
	if leftOut := describeLeftOut(t.notes.LeftOut); leftOut != "" {
		s.add("left out", "%s", leftOut)
	}
	if merged := describeMergedLabels(coding.Table); merged != "" {
		s.add("labels", "%s", merged)
	}
	if overdispersion := m.Overdispersion(); overdispersion != "" {
		s.add("dispersion", "%s", overdispersion)
	}
	if t.partitions > 0 {
		s.add("partitions", "%s; each pass is one round", text.Count(t.partitions))
	}
	s.add("time", "%s to read, %s to fit", duration(t.took.Read), duration(t.took.Fit))
	s.add("model", "%s", text.Plain(f.modelPath))
	if fit.Loss == (loss.Poisson{}).Name() && coding.Table != nil && coding.Table.Weight >= 0 && !fit.HasOffset {
		s.add("note", "a weight only makes its row count for more; if the target is a count over %s, give that as --exposure instead", text.Quote(coding.Table.Columns[coding.Table.Weight].Name))
	}
	if c.Name() == "train" && coding.Table != nil && !coding.Table.IsFastText && m.IsDense() && !coding.IsExpanded() && fit.ProgressiveLoss == nil {
		s.add("next", "descent tune also tries curves and pairs of columns, which often predict far better")
	}
	if t.validation != nil {
		s = append(append(s, "", "validation\t"+text.Plain(f.validate)), describeMetrics(*t.validation)...)
	}
	return s.print(c)
}
