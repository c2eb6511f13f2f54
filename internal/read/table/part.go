package table

import (
	"context"

	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

func (o Opening) openDelimited(ctx context.Context, in *input.File) (records.Source, error) {
	if o.Part != nil {
		return delimited.OpenPart(ctx, in, *o.Part, o.hints())
	}
	return delimited.Open(ctx, in, o.hints(), o.Threads)
}

// Tally goes through the opening's Part. It returns what it has seen up to any fault in the rows.
func (o Opening) Tally(ctx context.Context, in *input.File) (*delimited.Tally, error) {
	part, err := delimited.OpenPart(ctx, in, *o.Part, o.hints())
	if err != nil {
		return nil, err
	}
	return part.Tally(ctx)
}
