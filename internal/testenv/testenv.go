// Package testenv finds what some tests need from outside the repository.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Data returns the path of a public data file, or skips the test if
// DESCENT_DATA does not name their folder.
func Data(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("DESCENT_DATA")
	if folder == "" {
		t.Skip("set DESCENT_DATA to the folder of public data sets to run this test")
	}
	return filepath.Join(folder, name)
}
