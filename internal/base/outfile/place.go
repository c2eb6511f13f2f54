package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
)

// mostLinks is the longest chain of links to follow, as in Linux.
const mostLinks = 40

// descriptorPath matches the name of an open file, once its folder has no links.
// The groups are the process, where the system names one, and the descriptor.
var descriptorPath = regexp.MustCompile(`^(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)$`)

// Resolve returns the absolute path at which writing to path would end up. There
// need be no file there yet. It stops at an open descriptor, such as the one behind
// /dev/stdout, since the file behind that belongs to whoever opened it.
func Resolve(path string) (string, error) {
	if path == "" {
		return "", syscall.ENOENT
	}
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := realFolder(folder)
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&fs.ModeSymlink == 0 || descriptorPath.MatchString(path) {
			return path, nil //nolint:nilerr // opening it will report any fault
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = folder + string(filepath.Separator) + path // Join would cancel a link against ".."
		}
	}
	return "", syscall.ELOOP
}

// realFolder returns a folder's absolute path, with no links in it.
func realFolder(folder string) (string, error) {
	folder, err := filepath.EvalSymlinks(folder + ".")
	if err != nil || filepath.IsAbs(folder) {
		return folder, err
	}
	working, err := os.Getwd()
	if err != nil {
		return "", err
	}
	working, err = filepath.EvalSymlinks(working)
	return filepath.Join(working, folder), err
}

// Same reports whether two paths lead to one file, which need not exist yet.
func Same(a, b string) bool {
	if sameExisting(a, b) {
		return true
	}
	a, errA := Resolve(a)
	b, errB := Resolve(b)
	return errors.Join(errA, errB) == nil && filepath.Base(a) == filepath.Base(b) && sameExisting(filepath.Dir(a), filepath.Dir(b))
}

func sameExisting(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errors.Join(errA, errB) == nil && os.SameFile(infoA, infoB)
}

// Mixes reports whether what is written to path ends up with what is written to an
// open file. A terminal or the null device keeps nothing, so nothing mixes there.
func Mixes(path string, file *os.File) bool {
	named, errNamed := os.Stat(path)
	opened, errOpened := file.Stat()
	return errors.Join(errNamed, errOpened) == nil && os.SameFile(named, opened) && named.Mode()&fs.ModeCharDevice == 0
}

// InPlace reports whether path is a pipe, a device or an open descriptor. Each Write
// adds to such a file, where it would replace an ordinary one.
func InPlace(path string) bool {
	if resolved, err := Resolve(path); err == nil && descriptorPath.MatchString(resolved) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// openInPlace opens a resolved path that is InPlace, for adding to.
func openInPlace(path string) (*os.File, error) {
	if parts := descriptorPath.FindStringSubmatch(path); parts != nil && isThisProcess(parts[1]) {
		descriptor, err := strconv.Atoi(parts[2])
		if err != nil {
			return nil, syscall.EBADF
		}
		return duplicate(descriptor, path)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

func isThisProcess(id string) bool { return id == "" || sameExisting("/proc/self", "/proc/"+id) }
