// Package testenv finds what some tests need from outside the repository.
// Without it such a test is skipped, or fails if DESCENT_NO_SKIP is set.
package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
)

// Data returns the path of a public data file in the folder that DESCENT_DATA names.
func Data(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Need(t, "DESCENT_DATA", "the folder of public data sets"), name)
}

// File returns the path of a new file, called f, that has some content.
func File(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Read reads the content of a file, which errors call f. They name flags, as the command's do.
func Read(t testing.TB, content string, opts datafile.Options) (*dataset.Dataset, error) {
	t.Helper()
	path := File(t, content)
	data, err := datafile.Read(t.Context(), path, opts)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(option.Translate(err, option.Flag), path, "f"))
	}
	return data, nil
}

// Need returns the value of a variable, such as the path of a peer program.
func Need(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		report := t.Skipf
		if os.Getenv("DESCENT_NO_SKIP") != "" {
			report = t.Fatalf
		}
		report("set %s to %s to run this test", variable, what)
	}
	return value
}
