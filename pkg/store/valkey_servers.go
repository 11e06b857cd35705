package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
	"github.com/zeebo/xxh3"
)

// Server is one Valkey or Kvrocks server, as its INFO describes it.
type Server struct {
	Address string
	Info    map[string]string
	client  valkey.Client
	// slots has a bit for each slot whose writes the server takes. Outside a cluster, a primary has all.
	slots *big.Int
}

// Number returns a numeric field of the server's INFO, or 0 if there is none.
func (s Server) Number(field string) float64 {
	n, _ := strconv.ParseFloat(s.Info[field], 64)
	return n
}

// Check says why Capline must not use the server, if it must not.
func (s Server) Check() error {
	if s.IsKvrocks() {
		return s.checkKvrocks()
	}
	version := s.Info["valkey_version"]
	major, _, _ := strings.Cut(version, ".")
	if n, err := strconv.Atoi(major); err != nil || n < 9 {
		found := "Valkey " + version
		if version == "" {
			found = "Redis " + s.Info["redis_version"]
		}
		return fmt.Errorf("%s is %s, but cap state needs the expiring hash fields of Valkey 9 or later", s.Address, found)
	}
	if policy := s.Info["maxmemory_policy"]; policy != "noeviction" {
		return fmt.Errorf("%s has maxmemory-policy %s, which silently drops logs and caps: set it to noeviction", s.Address, policy)
	}
	return nil
}

// Primaries describes each server that takes writes, by address. It fails unless they serve every key.
func (v *Valkey) Primaries(ctx context.Context) ([]Server, error) {
	return v.primaries(ctx, "server", "memory", "replication", "persistence", "keyspace")
}

// primaries asks all nodes at once, and returns as soon as every slot's primary
// has answered. So a replica that is down holds nothing up, and a shard that is
// down is never passed over.
func (v *Valkey) primaries(ctx context.Context, sections ...string) ([]Server, error) {
	type answer struct {
		server Server
		err    error
	}
	nodes := v.client.Nodes()
	answers := make(chan answer, len(nodes))
	for address, client := range nodes {
		go func() {
			server := Server{Address: address, client: client}
			err := server.describe(ctx, v.cluster, sections)
			answers <- answer{server, err}
		}()
	}
	var primaries []Server
	var failures error
	var served big.Int
	for range nodes {
		a := <-answers
		if failures = errors.Join(failures, a.err); a.err != nil || a.server.slots.Sign() == 0 {
			continue
		}
		primaries = append(primaries, a.server)
		if served.Or(&served, a.server.slots).Cmp(allSlots) == 0 {
			slices.SortFunc(primaries, func(a, b Server) int { return strings.Compare(a.Address, b.Address) })
			return primaries, nil
		}
	}
	switch {
	case failures != nil:
		return nil, failures
	case v.cluster:
		return nil, fmt.Errorf("%d slots of the Valkey cluster have no primary that is up", slotCount-strings.Count(served.Text(2), "1"))
	}
	return nil, errors.New("the Valkey server is a replica, and Capline reads and writes only on a primary")
}

func (s *Server) describe(ctx context.Context, cluster bool, sections []string) error {
	text, err := s.client.Do(ctx, s.client.B().Info().Section(sections...).Build()).ToString()
	if err != nil {
		return fmt.Errorf("valkey: INFO of %s: %w", s.Address, err)
	}
	s.Info = map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			s.Info[name] = value
		}
	}
	switch {
	case s.Info["role"] != "master":
		s.slots = new(big.Int)
	case !cluster:
		s.slots = allSlots
	default:
		if text, err = s.client.Do(ctx, s.client.B().ClusterNodes().Build()).ToString(); err != nil {
			return fmt.Errorf("valkey: CLUSTER NODES of %s: %w", s.Address, err)
		}
		s.slots = ownSlots(text)
	}
	return nil
}

const slotCount = 16384

var allSlots = slotRange(0, slotCount-1)

func slotRange(first, last uint64) *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(last+1)), new(big.Int).Lsh(one, uint(first)))
}

// ownSlots reads the answering node's slots from CLUSTER NODES. A line has a
// node's flags in its third field, and its slots from the ninth on.
func ownSlots(nodes string) *big.Int {
	slots := new(big.Int)
	for line := range strings.Lines(nodes) {
		fields := strings.Fields(line)
		if len(fields) < 9 || !strings.HasPrefix(fields[2], "myself") {
			continue
		}
		for _, field := range fields[8:] {
			// A slot on the move is listed once more, in brackets, and fails to parse.
			from, to, _ := strings.Cut(field, "-")
			first, firstErr := strconv.ParseUint(from, 10, 14)
			last, lastErr := strconv.ParseUint(cmp.Or(to, from), 10, 14)
			if firstErr == nil && lastErr == nil && first <= last {
				slots.Or(slots, slotRange(first, last))
			}
		}
	}
	return slots
}

// started is when the server started, in Unix seconds. Once in a long while it is a second early.
func (s Server) started() int64 {
	return int64(s.Number("server_time_usec")/1e6) - int64(s.Number("uptime_in_seconds"))
}

// Lineage is a hash of the primaries' replication ids. A server takes a new
// one when it restarts or is promoted.
func (v *Valkey) Lineage(ctx context.Context) (string, error) {
	primaries, err := v.primaries(ctx, "server", "memory", "replication")
	if err != nil {
		return "", err
	}
	var ids []string
	for _, server := range primaries {
		id := server.Info["master_replid"]
		if v.kvrocks {
			id = fmt.Sprint(v.kvrocksProcess(server), " ", server.started())
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return strconv.FormatUint(xxh3.HashString(strings.Join(slices.Compact(ids), ",")), 16), nil
}

// Scan implements Store.
func (v *Valkey) Scan(ctx context.Context, prefix string, found func(names []string)) error {
	primaries, err := v.primaries(ctx, "replication")
	if err != nil {
		return err
	}
	for _, server := range primaries {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			page, err := server.client.Do(ctx, server.client.B().Scan().Cursor(cursor).Match(prefix+"*").Count(pipelineSize).Build()).AsScanEntry()
			if err != nil {
				return fmt.Errorf("valkey: scanning %s: %w", server.Address, err)
			}
			found(page.Elements)
			cursor = page.Cursor
		}
	}
	return nil
}
