//go:build unix

package spark

import (
	"os"
	"os/exec"
	"syscall"
)

// setApart gives a process a group of its own, so that all that it starts can be ended.
func setApart(c *exec.Cmd) { c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func signalAll(p *os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-p.Pid, signal) // they may all have ended
}
