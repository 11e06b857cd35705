package catalogfile

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

type writtenPolicy struct {
	Label    policy.Label `yaml:"fcap_key"`
	Max      int          `yaml:"max_impression_count,omitempty"`
	Window   string       `yaml:"window,omitempty"`
	Suppress string       `yaml:"suppress,omitempty"`
	TimeZone string       `yaml:"time_zone,omitempty"`
	StartsAt time.Time    `yaml:"starts_at,omitempty"`
	EndsAt   time.Time    `yaml:"ends_at,omitempty"`
	Active   *bool        `yaml:"active,omitempty"`
}

type writtenPackage struct {
	Seller seller.URL        `yaml:"seller_agent_url"`
	ID     catalog.PackageID `yaml:"package_id"`
	Labels []policy.Label    `yaml:"fcap_keys,flow"`
	Active *bool             `yaml:"active,omitempty"`
}

// WriteYAML writes the file as Read reads it, and leaves out what is the default.
func WriteYAML(w io.Writer, f api.File) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "version: %d\n", api.FileVersion)
	err := writeSection(out, Policies, f.Policies, func(p api.Policy) writtenPolicy {
		return writtenPolicy{p.Label, p.Max, p.Window.String(), p.Suppress.String(), p.TimeZone, p.StartsAt, p.EndsAt, unlessActive(p.Status)}
	})
	if err != nil {
		return err
	}
	err = writeSection(out, Packages, f.Packages, func(p catalog.Package) writtenPackage {
		return writtenPackage{p.Seller, p.ID, p.Labels, unlessActive(p.Status)}
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func unlessActive(status policy.Status) *bool {
	if status == policy.Active {
		return nil
	}
	return new(false)
}

func writeSection[Entry, Written any](out *bufio.Writer, section Section, entries []Entry, convert func(Entry) Written) error {
	if len(entries) == 0 {
		fmt.Fprintf(out, "%s: []\n", section)
		return nil
	}
	fmt.Fprintf(out, "%s:\n", section)
	// The encoder holds on to a whole document, at kilobytes for each entry.
	for chunk := range slices.Chunk(entries, 16) {
		written := make([]Written, len(chunk))
		for i, entry := range chunk {
			written[i] = convert(entry)
		}
		text, err := yaml.Marshal(written)
		if err != nil {
			return err
		}
		_, _ = out.Write(text) // Flush reports it.
	}
	return nil
}
