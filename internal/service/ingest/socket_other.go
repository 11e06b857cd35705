//go:build !linux

package ingest

import (
	"io"
	"net"
)

func newSocket(c net.Conn) io.ReadWriter { return c }
