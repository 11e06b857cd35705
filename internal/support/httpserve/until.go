// Package httpserve runs a net/http server for the life of a context.
package httpserve

import (
	"context"
	"net"
	"net/http"
	"time"
)

// grace is ample for a change or an answer. A long read is cut off, and loses nothing.
const grace = 5 * time.Second

// Until serves on ln until ctx ends, and then lets the requests that have begun finish.
func Until(ctx context.Context, server *http.Server, ln net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(ln) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
