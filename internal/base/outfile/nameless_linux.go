package outfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// createNameless makes a file that vanishes if the process is killed, and returns
// the means to give it a name. Not every file system can.
func createNameless(folder string, mode os.FileMode) (file *os.File, link func(name string) error, err error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, nil, err
	}
	file, err = os.OpenFile(folder+".", os.O_WRONLY|unix.O_TMPFILE, mode)
	return file, func(name string) error {
		return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
	}, err
}
