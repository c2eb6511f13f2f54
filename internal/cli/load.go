package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/modelfile"
)

// loadModel reads a model within --memory, and leaves the rest of that to whatever
// the command goes on to read.
func (f *readFlags) loadModel(c *cobra.Command, path string) (*model.Model, error) {
	debug.SetMemoryLimit(max(f.opts.HeapLimit(), 8<<20))
	m, bytes, err := modelfile.LoadWithin(path, spill.NewStore("", f.opts.Memory))
	if err != nil {
		return nil, err
	}
	c.SetContext(spill.Holding(c.Context(), bytes))
	if !c.Flags().Changed("threshold") {
		return m, nil
	}
	if m, err = m.WithThreshold(f.threshold); err != nil {
		return nil, wrongCallf("%w", err)
	}
	return m, nil
}

const thresholdUsage = "predict the positive class, or a label, above this probability `t`, or this score if there are none"

// registerScoring adds the flags of a command that scores a file with a model.
func (f *readFlags) registerScoring(set *pflag.FlagSet) {
	set.Float64Var(&f.threshold, "threshold", 0, thresholdUsage+"\n(default: the model's own)")
	f.register(set)
}
