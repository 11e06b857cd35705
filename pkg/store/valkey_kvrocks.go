package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
	"golang.org/x/sync/errgroup"
)

// Apache Kvrocks speaks Valkey's protocol, and keeps its data on disk. This file has all that differs.

const (
	// One thread serves a connection, and waits for the disk with it. So there are 1<<3 connections to each server.
	kvrocksMultiplex = 3
	// keysPerReader is the fewest keys that are worth a connection of their own: about 5 ms of a disk's time.
	keysPerReader = 48
	// kvrocksSwapsPerTransaction keeps a transaction, during which no thread does anything else, to about 10 ms.
	kvrocksSwapsPerTransaction = 1024
)

// ErrNoExpiringFields says that a server cannot hold the hashes of a HashWrite.
var ErrNoExpiringFields = errors.New("it is Kvrocks, whose hash fields cannot expire")

// IsKvrocks reports whether the servers are Apache Kvrocks. It has every primitive but the hashes with expiring fields.
func (v *Valkey) IsKvrocks() bool { return v.kvrocks }

// IsKvrocks reports whether the server is Apache Kvrocks.
func (s Server) IsKvrocks() bool { return s.Info["kvrocks_version"] != "" }

// leadsToKvrocks believes the first node that answers, so one that is down holds nothing up.
func leadsToKvrocks(client valkey.Client) (_ bool, err error) {
	// The client's own timeouts bound the wait. Cancelling the slower nodes' dials would fail the commands that share them.
	ctx := context.Background()
	nodes := client.Nodes()
	answers := make(chan valkey.ValkeyResult, len(nodes))
	for _, node := range nodes {
		go func() { answers <- node.Do(ctx, node.B().Info().Section("server").Build()) }()
	}
	for range nodes {
		var info string
		if info, err = (<-answers).ToString(); err == nil {
			return strings.Contains(info, "\nkvrocks_version:"), nil
		}
	}
	return false, fmt.Errorf("INFO: %w", err)
}

func (s Server) checkKvrocks() error {
	version := s.Info["kvrocks_version"]
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || slices.Compare([]int{major, minor}, []int{2, 14}) < 0 {
		return fmt.Errorf("%s is Kvrocks %s, but Capline needs release 2.14 or later", s.Address, version)
	}
	return nil
}

// Disk returns the bytes that a Kvrocks has used, and how many it may use: of
// its volume, or of its max-db-size if that is nearer to being reached.
func (s Server) Disk() (used, limit float64) {
	used, limit = s.Number("used_disk_size"), s.Number("disk_capacity")
	if own, most := s.Number("used_db_size"), s.Number("max_db_size"); most > 0 && own*limit >= used*most {
		return own, most
	}
	return used, limit
}

// kvrocksProcess stands in for the run id and the replication id that Kvrocks lacks. In containers,
// a primary and its replica often have one process id and one start time, so it takes all else that is fixed
// at the start. An address counts only if a cluster or Sentinel gave it: programs' URLs may differ.
func (v *Valkey) kvrocksProcess(s Server) string {
	parts := []string{s.Info["process_id"], s.Info["tcp_port"], s.Info["used_memory_startup"]}
	if v.client.Mode() != valkey.ClientModeStandalone {
		parts = append(parts, s.Address)
	}
	return strings.Join(parts, " ")
}

// compareAndSwap is Kvrocks's SET IFEQ. It answers 1 if it has swapped.
func (v *Valkey) compareAndSwap(u *Update) valkey.Completed {
	return v.client.B().Arbitrary("CAS").Keys(u.Name).Args(valkey.BinaryString(u.Old), valkey.BinaryString(u.New), "EXAT", strconv.FormatInt(u.ExpireAt, 10)).Build()
}

// getSideBySide reads parts of a batch at once. The client picks a connection for each.
func (v *Valkey) getSideBySide(ctx context.Context, names []string) ([][]byte, error) {
	readers := min(len(names)/keysPerReader, 1<<kvrocksMultiplex)
	if readers < 2 {
		return v.get(ctx, names)
	}
	values := make([][]byte, len(names))
	var group errgroup.Group
	for i := range readers {
		start, end := i*len(names)/readers, (i+1)*len(names)/readers
		group.Go(func() error {
			some, err := v.get(ctx, names[start:end])
			copy(values[start:end], some)
			return err
		})
	}
	return values, group.Wait()
}

// Setting returns one of a Kvrocks's settings, or nothing if it will not tell: a namespace's token may not ask.
func (s Server) Setting(ctx context.Context, name string) string {
	settings, _ := s.client.Do(ctx, s.client.B().ConfigGet().Parameter(name).Build()).AsStrMap()
	return settings[name]
}
