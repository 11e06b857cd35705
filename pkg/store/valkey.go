package store

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/valkey-io/valkey-go"
)

// Valkey is a Store on a server or cluster of Valkey 9, or of Apache Kvrocks. It reads only from primaries.
type Valkey struct {
	client   valkey.Client
	cluster  bool
	kvrocks  bool
	demotion *demotionWatch
}

// Dial connects to the server at a valkey://, valkeys://, redis:// or
// rediss:// URL, without checking it. Most callers want Open.
func Dial(url string, security Security) (*Valkey, error) {
	option, err := security.clientOption(url)
	if err != nil {
		return nil, err
	}
	option.DisableCache = true
	// Callers retry whole batches, and report the outage while they do.
	option.DisableRetry = true
	// Batches are large already, so more connections would only add system calls.
	option.PipelineMultiplex = -1
	// A cluster's topology is otherwise refreshed only by a command that fails.
	option.ClusterOption.ShardsRefreshInterval = 5 * time.Second
	demotion := newDemotionWatch(&option)
	client, kvrocks, err := connect(option)
	if err != nil {
		return nil, fmt.Errorf("does not lead to a Valkey that answers: %w", err)
	}
	if client.Mode() == valkey.ClientModeStandalone {
		go demotion.run(client)
	}
	return &Valkey{client: client, cluster: client.Mode() == valkey.ClientModeCluster, kvrocks: kvrocks, demotion: demotion}, nil
}

// connect makes the client twice for Kvrocks, because the number of connections is fixed before the first one.
func connect(option valkey.ClientOption) (client valkey.Client, kvrocks bool, err error) {
	if client, err = valkey.NewClient(option); err != nil {
		return nil, false, err
	}
	if kvrocks, err = leadsToKvrocks(client); err == nil && !kvrocks {
		return client, false, nil
	}
	if client.Close(); err != nil {
		return nil, false, err
	}
	option.PipelineMultiplex = kvrocksMultiplex
	client, err = valkey.NewClient(option)
	return client, true, err
}

// Open connects as Dial does, and refuses a server that fails Check. An error
// reads on from the name of the setting that gave the URL.
func Open(ctx context.Context, url string, security Security) (*Valkey, error) {
	v, err := Dial(url, security)
	if err != nil {
		return nil, err
	}
	primaries, err := v.Primaries(ctx)
	for i := 0; err == nil && i < len(primaries); i++ {
		err = primaries[i].Check()
	}
	if err != nil {
		v.Close()
		return nil, fmt.Errorf("cannot be used: %w", err)
	}
	return v, nil
}

// Close ends the connections.
func (v *Valkey) Close() {
	v.demotion.stop()
	v.client.Close()
}

// Client returns the connection, for commands that are not primitives.
func (v *Valkey) Client() valkey.Client { return v.client }

// pipelineSize bounds what either side buffers, and how long other clients wait behind one batch.
const pipelineSize = 1024

// each sends one command for each of n elements, pipelined, and passes each reply on.
func (v *Valkey) each(ctx context.Context, n int, command func(i int) valkey.Completed, reply func(i int, r valkey.ValkeyResult) error) error {
	for start := 0; start < n; start += pipelineSize {
		if v.demotion.demoted.Load() {
			return fmt.Errorf("valkey: %w", errDemoted)
		}
		// The client may still hold the slice after a cancellation, so it is not reused.
		commands := make(valkey.Commands, min(pipelineSize, n-start))
		for i := range commands {
			commands[i] = command(start + i)
		}
		for i, r := range v.client.DoMulti(ctx, commands...) {
			if err := reply(start+i, r); err != nil {
				return fmt.Errorf("valkey: %w", err)
			}
		}
	}
	return nil
}

func succeeded(_ int, r valkey.ValkeyResult) error { return r.Error() }

// collect sends one command for each element and converts each reply.
func collect[E, R any](ctx context.Context, v *Valkey, elements []E, command func(E) valkey.Completed, convert func(valkey.ValkeyResult) (R, error)) ([]R, error) {
	results := make([]R, len(elements))
	return results, v.each(ctx, len(elements),
		func(i int) valkey.Completed { return command(elements[i]) },
		func(i int, r valkey.ValkeyResult) (err error) {
			results[i], err = convert(r)
			return err
		})
}

type script struct{ source, sha string }

func newScript(source string) script {
	sum := sha1.Sum([]byte(source))
	return script{source, hex.EncodeToString(sum[:])}
}

type scriptCall struct{ keys, args []string }

// run calls a script by its hash, and sends its source only to servers that
// lack it. The client's own ExecMulti would load it on every node each time.
func (v *Valkey) run(ctx context.Context, s script, calls []scriptCall) error {
	var unloaded []scriptCall
	err := v.each(ctx, len(calls), func(i int) valkey.Completed {
		return v.client.B().Evalsha().Sha1(s.sha).Numkeys(int64(len(calls[i].keys))).Key(calls[i].keys...).Arg(calls[i].args...).Build()
	}, func(i int, r valkey.ValkeyResult) error {
		if failure, ok := valkey.IsValkeyErr(r.Error()); ok && failure.IsNoScript() {
			unloaded = append(unloaded, calls[i])
			return nil
		}
		return r.Error()
	})
	if err != nil {
		return err
	}
	return v.each(ctx, len(unloaded), func(i int) valkey.Completed {
		return v.client.B().Eval().Script(s.source).Numkeys(int64(len(unloaded[i].keys))).Key(unloaded[i].keys...).Arg(unloaded[i].args...).Build()
	}, succeeded)
}
