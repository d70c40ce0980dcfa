//go:build unix && !linux

package link

import "syscall"

func inOwnGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
