package datafile_test

import (
	"os"
	"testing"

	"github.com/descent/descent/datafile"
)

// BenchmarkRead reads the file that DESCENT_BENCH_FILE names, for profiles.
func BenchmarkRead(b *testing.B) {
	path := os.Getenv("DESCENT_BENCH_FILE")
	if path == "" {
		b.Skip("set DESCENT_BENCH_FILE to a file of data")
	}
	for b.Loop() {
		must(0, must(datafile.Read(b.Context(), path, options{Expand: []string{"none"}})).Close())
	}
}
