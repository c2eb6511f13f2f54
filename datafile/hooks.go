package datafile

import (
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/read/table"
)

func init() {
	table.OpenInput = func(ctx context.Context, public any, path string, expected *feature.Coding) (table.Input, error) {
		s, err := newReading(public.(Options), nil).open(ctx, folder.File{Path: path}, expected)
		return table.Input{File: s.File, Format: s.format}, err
	}
	table.Scan = func(ctx context.Context, public any, file table.File, visit func(*block.Set) error) error {
		v := newVisitor(public.(Options), func(rows *dataset.Dataset) error { return visit(block.Of(rows)) })
		return v.table.Read(ctx, file)
	}
}
