package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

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
	return m, nil
}
