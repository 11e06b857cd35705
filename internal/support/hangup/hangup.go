// Package hangup closes, from outside a client library, its connections to a server that it should leave.
package hangup

import (
	"context"
	"net"
)

// Group is connections that end together.
type Group struct {
	life context.Context
	end  context.CancelCauseFunc
}

// NewGroup returns a group with no connections.
func NewGroup() *Group {
	life, end := context.WithCancelCause(context.Background())
	return &Group{life, end}
}

// End closes the group's connections, and fails its dials, now and later, with cause.
func (g *Group) End(cause error) { g.end(cause) }

// Dial adds the connection that dial makes to the group.
func (g *Group) Dial(ctx context.Context, dial func(context.Context) (net.Conn, error)) (net.Conn, error) {
	if cause := context.Cause(g.life); cause != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: cause}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()
	conn, err := dial(ctx)
	if err != nil && g.life.Err() != nil { // The caller must not take it for its own cancellation.
		err = &net.OpError{Op: "dial", Net: "tcp", Err: context.Cause(g.life)}
	}
	if err != nil {
		return nil, err
	}
	return &member{conn, context.AfterFunc(g.life, func() { conn.Close() })}, nil
}

type member struct {
	net.Conn
	leave func() bool
}

func (m *member) Close() error {
	m.leave()
	return m.Conn.Close()
}
