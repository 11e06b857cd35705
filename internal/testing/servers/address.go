package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

var portsTaken sync.Map

// FreeAddress returns a loopback address that nothing listens on. The port lies below
// the kernel's ephemeral range, where no outgoing connection can take it while a
// server is down for a restart.
func FreeAddress(t T) string {
	t.Helper()
	var address string
	Await(t, "a free port", func() error {
		address = net.JoinHostPort("127.0.0.1", strconv.Itoa(12000+rand.IntN(20000)))
		if _, taken := portsTaken.LoadOrStore(address, true); taken {
			return fmt.Errorf("%s is taken", address)
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return address
}

// Port returns the port of an address from [FreeAddress].
func Port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}
