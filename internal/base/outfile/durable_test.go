package outfile

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestTheFolderIsSyncedAfterTheRename(t *testing.T) {
	path, failure := earlier(t), errors.New("failure")
	defer func() { syncNames = syncFolder }()
	syncNames = func(folder string) error {
		expect(t, filepath.Join(folder, "out"), "new", 1)
		return failure
	}
	if err := Write(t.Context(), path, writeNew); !errors.Is(err, failure) {
		t.Errorf("got %v, want the failure to sync", err)
	}
}
