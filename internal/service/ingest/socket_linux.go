package ingest

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// socket reads and writes a TCP connection as net does, through Go's poller,
// but does not announce its system calls to the scheduler. They never block.
// When announced, a write that wakes its reader looks blocked, and the runtime
// answers by moving work between threads and by polling every 20 µs.
// Avoiding that measured a twentieth of ingest's CPU for a pixel.
//
// One goroutine uses it at a time.
type socket struct {
	raw syscall.RawConn
	// The call in progress. Keeping it here spares each call a closure.
	attempt func(fd uintptr) bool
	trap    uintptr
	buffer  []byte
	n       uintptr
	errno   syscall.Errno
}

func newSocket(c net.Conn) io.ReadWriter {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return c
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return c
	}
	s := &socket{raw: raw}
	s.attempt = func(fd uintptr) (done bool) {
		for s.errno = syscall.EINTR; s.errno == syscall.EINTR; {
			s.n, _, s.errno = syscall.RawSyscall(s.trap, fd, uintptr(unsafe.Pointer(&s.buffer[0])), uintptr(len(s.buffer)))
		}
		return s.errno != syscall.EAGAIN
	}
	return s
}

func (s *socket) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	s.trap, s.buffer = syscall.SYS_READ, p
	n, err := s.outcome(s.raw.Read(s.attempt))
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s *socket) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		s.trap, s.buffer = syscall.SYS_WRITE, p[written:]
		n, err = s.outcome(s.raw.Write(s.attempt))
		written += n
	}
	return written, err
}

func (s *socket) outcome(err error) (int, error) {
	switch {
	case err != nil:
		return 0, err
	case s.errno != 0:
		return 0, s.errno
	}
	return int(s.n), nil
}
