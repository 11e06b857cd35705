package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
	"github.com/zeebo/xxh3"
)

// Server is one Valkey server, as its INFO describes it.
type Server struct {
	Address string
	Info    map[string]string
	client  valkey.Client
}

// Check says why Capline must not use the server, if it must not.
func (s Server) Check() error {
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

// Primaries describes each server that takes writes, by address.
func (v *Valkey) Primaries(ctx context.Context) ([]Server, error) {
	return v.primaries(ctx, "server", "memory", "replication", "persistence")
}

func (v *Valkey) primaries(ctx context.Context, sections ...string) ([]Server, error) {
	var primaries []Server
	for address, client := range v.client.Nodes() {
		text, err := client.Do(ctx, client.B().Info().Section(sections...).Build()).ToString()
		if err != nil {
			return nil, fmt.Errorf("valkey: INFO of %s: %w", address, err)
		}
		server := Server{address, map[string]string{}, client}
		for line := range strings.Lines(text) {
			if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
				server.Info[name] = value
			}
		}
		if server.Info["role"] == "master" {
			primaries = append(primaries, server)
		}
	}
	if len(primaries) == 0 {
		return nil, errors.New("the Valkey server is a replica, and Capline reads and writes only on a primary")
	}
	slices.SortFunc(primaries, func(a, b Server) int { return strings.Compare(a.Address, b.Address) })
	return primaries, nil
}

// Lineage is a hash of the primaries' replication ids. A server takes a new
// one when it restarts or is promoted.
func (v *Valkey) Lineage(ctx context.Context) (string, error) {
	primaries, err := v.primaries(ctx, "replication")
	if err != nil {
		return "", err
	}
	var ids []string
	for _, server := range primaries {
		ids = append(ids, server.Info["master_replid"])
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
