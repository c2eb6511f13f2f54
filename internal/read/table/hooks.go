package table

import (
	"context"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/input"
)

// An Input is an open file whose format is known.
type Input struct {
	*input.File
	Format string
}

// These are the two halves of reading a file under a datafile.Options. Package datafile sets
// them, as it does SettingsOf, for the internal packages that open a table themselves.
var (
	// OpenInput opens a file and finds its format. A coding, if there is one, says what to expect.
	OpenInput func(ctx context.Context, public any, path string, expected *feature.Coding) (Input, error)
	// Scan passes an open table's rows to visit. The options must have a schema.
	Scan func(ctx context.Context, public any, file File, visit func(*block.Set) error) error
)
