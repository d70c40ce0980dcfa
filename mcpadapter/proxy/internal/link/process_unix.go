//go:build unix

package link

import (
	"os"
	"syscall"
)

// The errors of Kill are dropped: they mean that nothing is left of the group.

func stopGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
