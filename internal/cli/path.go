package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/report"
	"github.com/descent/descent/internal/report/chart"
)

func pathCommand() *cobra.Command {
	var (
		file    string
		asJSON  bool
		l1Ratio float64
		flags   = fitFlags{way: fitting.Path}
	)
	c := &cobra.Command{
		Use:   "path DATA... [-o FILE] [flags]",
		Short: "Fit the weights at 100 falling penalties, each with its proof",
		Long: `Fit a model at each of 100 penalties, from the least that keeps every weight at
0 down to a ten-thousandth of that, or a hundredth if features outnumber rows.
Write the weights as CSV or JSON, or draw them in an .svg or .png file.`,
		Example: `  descent path houses.csv --target price -o path.png
  descent path genes.svm --l1-ratio 0.5 --json`,
		Args: arguments(1, -1),
		RunE: func(c *cobra.Command, paths []string) error {
			opts, err := flags.options()
			if err := cmp.Or(err, checkFlagsFor(fitting.Path, c.Flags()), checkOutput(c, file, paths)); err != nil {
				return err
			}
			if err := fitting.CheckL1Ratio(&l1Ratio, opts.Penalty); err != nil {
				return err
			}
			path, warnings, err := flags.trace(c, paths, opts, l1Ratio)
			if warnOf(c, warnings); err != nil {
				return err
			}
			write := path.CSV
			if format := pictureFormat(file); format != "" {
				title := fmt.Sprintf("%s: %s loss; the first weights to enter are named", text.Plain(filepath.Base(paths[0])), path.Models[0].Fit.Loss)
				write = func(w io.Writer) error { return report.PlotPath(w, path, format, title) }
			} else if asJSON {
				write = path.JSON
			}
			return output(c, file, paths, write)
		},
	}
	c.Flags().StringVarP(&file, "output", "o", "", "write to `FILE` instead of standard output; an .svg or .png file gets a picture")
	c.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	c.Flags().Float64Var(&l1Ratio, "l1-ratio", 1, l1RatioUsage)
	flags.register(c.Flags())
	noteWays(c.Flags(), fitting.Path)
	return c
}

const l1RatioUsage = "make this `share` of each penalty L1, and the rest L2"

// pictureFormat returns that which a file's name asks for, if any.
func pictureFormat(path string) string {
	if format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); format == "svg" || format == "png" {
		return format
	}
	return ""
}

func (f *fitFlags) trace(c *cobra.Command, paths []string, opts descent.Options, l1Ratio float64) (export.Path, cautions, error) {
	bar := startProgress(opts.Tolerance)
	defer bar.stop()
	opts.Progress = bar.show
	data, err := f.data.read(c, paths, opts)
	if err != nil {
		return export.Path{}, nil, err
	}
	path, warnings, err := trace(c, data, opts, l1Ratio)
	if err != nil {
		return path, nil, err
	}
	return path, slices.Concat(cautionsAboutTrainingRows(*block.Of(data).Notes()), warnings), nil
}

func trace(c *cobra.Command, data *dataset.Dataset, opts descent.Options, l1Ratio float64) (export.Path, cautions, error) {
	fitted, err := descent.TrainPath(c.Context(), data, opts, l1Ratio)
	if err != nil {
		return export.Path{}, nil, err
	}
	path, unproven := export.Path{Lambdas: fitted.Lambdas}, 0
	for _, m := range fitted.Models {
		if path.Models = append(path.Models, model.Of(m)); !model.Of(m).Fit.Converged {
			unproven++
		}
	}
	warnings := cautionsInSummary(path.Models[0])
	if unproven > 0 {
		warnings.add("%s stopped short of %s; each has its own lower bound.", text.Plural(unproven, "fit"), option.Name("Tolerance"))
	}
	return path, warnings, nil
}

func isPath(start []byte) bool {
	return chart.IsPicture(start) || bytes.HasPrefix(start, []byte(strings.Join(export.PathColumns, ","))) || bytes.HasPrefix(start, []byte(`{"lambdas":[`))
}
