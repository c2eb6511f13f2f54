//go:build unix

package spill

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/descent/descent/internal/kernel"
)

func createNameless(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "descent-") // mode 0600
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// defaultFolder avoids /tmp, which is often itself in memory.
func defaultFolder() string {
	if os.Getenv("TMPDIR") == "" && unix.Access("/var/tmp", unix.W_OK) == nil {
		return "/var/tmp"
	}
	return os.TempDir()
}

// These are only advice: a refusal changes no result.
func release(pages []byte)  { _ = unix.Madvise(pages, unix.MADV_DONTNEED) }
func willNeed(pages []byte) { _ = unix.Madvise(pages, unix.MADV_WILLNEED) }

func keepPagesSmall(pages []byte) { kernel.AdviseHugePages(pages, false) }
