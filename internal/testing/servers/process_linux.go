package servers

import "syscall"

// dieWithParent keeps servers from outliving a test binary that panics or times out.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
