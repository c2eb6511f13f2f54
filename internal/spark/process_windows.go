package spark

import (
	"os"
	"os/exec"
)

func setApart(*exec.Cmd) {}

func signalAll(p *os.Process, _ bool) { _ = p.Kill() } // it may have ended
