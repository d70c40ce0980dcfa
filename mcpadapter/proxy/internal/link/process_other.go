//go:build !unix

package link

import (
	"os"
	"syscall"
)

// Without groups or signals, only the child itself can be ended. Its own
// children are left to notice that their input has closed.

func inOwnGroup() *syscall.SysProcAttr { return nil }

func stopGroup(child *os.Process) { killGroup(child) }

func killGroup(child *os.Process) { _ = child.Kill() } // It may have ended already.
