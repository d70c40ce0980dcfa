package link

import "syscall"

// inOwnGroup also has the child killed if the proxy is.
func inOwnGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
