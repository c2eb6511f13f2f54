package input

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func compress(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return packed.String()
}

func readBack(t *testing.T, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(t.Context(), path, Options{})
	if err != nil {
		return "", err
	}
	defer file.Close()
	r, err := file.Text()
	if err != nil {
		return "", err
	}
	defer r.Close()
	all, err := io.ReadAll(r)
	return string(all), err
}

func TestEveryFormGivesTheSameText(t *testing.T) {
	const want = "é,1\n"
	for form, content := range map[string]string{
		"plain":             want,
		"UTF-8 with a mark": "\xef\xbb\xbf" + want,
		"UTF-16":            "\xff\xfe\xe9\x00,\x001\x00\n\x00",
		"gzip":              compress(want),
		"two gzip members":  compress("é,") + compress("1\n"),
	} {
		if got, err := readBack(t, content); got != want || err != nil {
			t.Errorf("%s: got %q, %v", form, got, err)
		}
	}
}

func TestACutArchiveIsAnError(t *testing.T) {
	whole := compress("a,1\nb,2\n")
	if _, err := readBack(t, whole[:len(whole)-3]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}
