// Package testenv finds what some tests need from outside the repository.
// Without it such a test is skipped, or fails if DESCENT_NO_SKIP is set.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Data returns the path of a public data file in the folder that DESCENT_DATA names.
func Data(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(need(t, "DESCENT_DATA", "the folder of public data sets"), name)
}

func need(t testing.TB, variable, what string) string {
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
