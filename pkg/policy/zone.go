package policy

import (
	"fmt"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // A small image has no zone files.
)

// zones holds each *time.Location by name: loading one reads and parses a
// file, and a catalog names the same few on every policy.
var zones sync.Map

// machineZone matches names that load only from one machine's own files, or
// mean another zone on the next. A worker without them would skip the policy.
var machineZone = regexp.MustCompile(`(?i)^(local|localtime|posixrules)$|^(posix|right)/|//|\.`)

// LoadZone returns the IANA time zone with a name. The empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		if zone, ok := known.(*time.Location); ok {
			return zone, nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil || machineZone.MatchString(name) {
		return nil, fmt.Errorf("%q is not an IANA time zone, such as Europe/Berlin", name)
	}
	zones.Store(name, zone)
	return zone, nil
}
