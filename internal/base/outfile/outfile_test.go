package outfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func earlier(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expect(t *testing.T, path, want string, files int) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(got) != want || len(entries) != files {
		t.Errorf("the file holds %.20q among %d files; want %q among %d", got, len(entries), want, files)
	}
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func TestFailureKeepsTheEarlierFile(t *testing.T) {
	path, failure := earlier(t), errors.New("failure")
	err := Write(t.Context(), path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old", 1)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Write(ctx, path, writeNew); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, path, "old", 1)
}

func TestLinksAndModesSurvive(t *testing.T) {
	path := earlier(t)
	before, _ := os.Stat(path)
	if err := os.Symlink(path, path+".link"); err != nil {
		t.Skip(err)
	}
	if err := Check(path+".link", "other", path); !errors.Is(err, ErrIsInput) {
		t.Errorf("a link to an input: got %v", err)
	}
	if err := Write(t.Context(), path+".link", writeNew); err != nil {
		t.Fatal(err)
	}
	expect(t, path, "new", 2)
	if after, _ := os.Stat(path); after.Mode() != before.Mode() {
		t.Errorf("the mode went from %v to %v", before.Mode(), after.Mode())
	}
}

func TestCheck(t *testing.T) {
	path := earlier(t)
	for _, bad := range []string{filepath.Dir(path), filepath.Join(path+"s", "x"), ""} {
		if Check(bad) == nil {
			t.Errorf("%q passes as writable", bad)
		}
	}
	if err := errors.Join(Check(path), Check(path+".new")); err != nil {
		t.Error(err)
	}
	expect(t, path, "old", 1)
}
