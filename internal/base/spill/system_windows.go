package spill

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/descent/descent/internal/kernel"
)

func createNameless(folder string) (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	return os.OpenFile(filepath.Join(folder, "descent-"+rand.Text()), flags, 0o600)
}

func defaultFolder() string { return os.TempDir() }

// release unlocks pages that are not locked, which takes them out of the working set.
func release(pages []byte) { _ = windows.VirtualUnlock(kernel.Address(pages), uintptr(len(pages))) }

func willNeed([]byte)       {}
func keepPagesSmall([]byte) {}
