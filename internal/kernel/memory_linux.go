package kernel

import "golang.org/x/sys/unix"

// AdviseHugePages says whether some memory should be in huge pages.
func AdviseHugePages(memory []byte, wanted bool) {
	advice := unix.MADV_NOHUGEPAGE
	if wanted {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(memory, advice) // only advice: a refusal changes no result
}
