// Package fittest trains models of small tables, for the tests of what is derived from a model.
package fittest

import (
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/testkit/testenv"
)

// Train fits a table, which is given as lines, and whose last column is called y.
func Train(t *testing.T, lines []string, read datafile.Options, opts descent.Options) (*model.Model, *block.Set) {
	t.Helper()
	data, err := testenv.Read(t, strings.Join(lines, "\n"), read)
	if err != nil {
		t.Fatal(err)
	}
	m, _, err := descent.Train(t.Context(), data, opts)
	if err != nil {
		t.Fatal(err)
	}
	return model.Of(m), block.Of(data)
}
