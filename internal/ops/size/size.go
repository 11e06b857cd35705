// Package size estimates the cores, memory and disk that some traffic needs. Its
// figures are measured ones, and BenchmarkSize in test/bench holds them against real stores.
package size

import (
	"errors"
	"math"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Traffic is what a deployment gets.
type Traffic struct {
	// Impressions is those of a month of 30 days, and People is how many get any within the retention.
	Impressions, People float64
	// Identities is how many each person's impressions carry.
	Identities float64
	// Packages is how many share a cap, and Capped is the share of people who are capped at any moment.
	Packages, Capped float64
	// Peak is the busiest hour's rate over the mean.
	Peak      float64
	Retention policy.Retention
}

// Validate says what cannot be so.
func (t Traffic) Validate() error {
	switch {
	case !(t.Impressions >= 1 && t.People >= 1):
		return errors.New("impressions and people must be at least 1")
	case t.remembered() < t.People:
		return errors.New("there are more people than impressions within the retention: count only those who get one in that time")
	case !(t.Identities >= 1 && t.Identities <= identity.MaxPerImpression):
		return errors.New("identities is how many one person has, from 1 to 16")
	case !(t.Packages >= 1):
		return errors.New("packages must be at least 1")
	case !(t.Capped >= 0 && t.Capped <= 1):
		return errors.New("the capped share must be from 0% to 100%")
	case !(t.Peak >= 1):
		return errors.New("the peak must be at least 1 times the mean")
	}
	return nil
}

const month = 30 * 24 * time.Hour

// remembered is the impressions within the retention.
func (t Traffic) remembered() float64 { return t.Impressions * float64(t.Retention) / float64(month) }

// logLength is the impressions in one log.
func (t Traffic) logLength() float64 { return min(t.remembered()/t.People, logformat.MaxImpressions) }

// Stores is one choice of where logs and cap state are kept.
type Stores struct {
	LogsOnDisk  bool `json:"logs_on_disk"`
	CapsByLabel bool `json:"caps_by_label"`
}

// Need is what one choice of stores takes: at the peak and when full, without spare room or replicas.
type Need struct {
	Stores
	ProgramCores float64 `json:"program_cores"`
	StoreCores   float64 `json:"store_cores"`
	// Memory is Valkey's, Disk is Kvrocks's, and KafkaDisk is one copy of the exposures topic, in bytes.
	Memory    float64 `json:"valkey_memory_bytes"`
	Disk      float64 `json:"kvrocks_disk_bytes"`
	KafkaDisk float64 `json:"kafka_disk_bytes"`
}

// Needs returns that of each choice of stores.
func (t Traffic) Needs() (all []Need) {
	for _, stores := range []Stores{{}, {CapsByLabel: true}, {LogsOnDisk: true}, {LogsOnDisk: true, CapsByLabel: true}} {
		all = append(all, t.Need(stores))
	}
	return all
}

// Need returns that of one choice of stores.
func (t Traffic) Need(stores Stores) Need {
	n := Need{Stores: stores, Memory: t.capBytes(stores), KafkaDisk: t.remembered() * (kafkaBytes + kafkaBytesPerIdentity*t.Identities)}
	if stores.LogsOnDisk {
		n.Disk = t.logBytes(onDisk)
	} else {
		n.Memory += t.logBytes(inMemory)
	}
	rate := t.Peak * t.Impressions / month.Seconds()
	programs, servers := t.Micros(stores)
	n.ProgramCores, n.StoreCores = rate*(ingestMicros+programs)/1e6, rate*servers/1e6
	return n
}

// Of a compressed record of the exposures topic, about this much is random.
const (
	kafkaBytes            = 72
	kafkaBytesPerIdentity = 35
)

// logCosts is what the parts of logs take in one kind of store, in bytes.
type logCosts struct {
	// key is a log without records, and companion each other identity that it names.
	key, companion float64
	// record is one in a short log, and sealed one in a long log, with its summary.
	record, sealed float64
	indexItem      float64
}

var (
	// Valkey rounds allocations up, and leaves room behind a string that is appended to.
	inMemory = logCosts{key: 115, companion: 18, record: 30, sealed: 72, indexItem: 20}
	// Kvrocks compresses names and times, and keeps each item of a list under a key of its own.
	onDisk = logCosts{key: 54, companion: 20, record: 28, sealed: 38, indexItem: 38}
)

func (t Traffic) logBytes(c logCosts) float64 {
	length := t.logLength()
	log := c.key + c.companion*(t.Identities-1) + c.record*length
	if length > 3*logstore.DefaultSealAfter {
		log = 3*(c.key+c.companion*(t.Identities-1)) + c.sealed*length
	}
	// The index lists a person once for each package and week in which they had an impression.
	lists := t.Packages * math.Ceil(time.Duration(t.Retention).Hours()/(7*24))
	return t.People * (t.Identities*log + c.indexItem*lists*(1-math.Exp(-length/lists)))
}

// An identity's cap state in Valkey, in bytes.
const (
	hashBytes  = 250
	entryBytes = 80
	labelBytes = 145
)

func (t Traffic) capBytes(stores Stores) float64 {
	each := hashBytes + entryBytes*t.Packages
	if stores.CapsByLabel {
		each = labelBytes
	}
	return t.Capped * t.People * t.Identities * each
}

// ingestMicros is a pixel with a token of its own.
const ingestMicros = 100

// Micros returns the CPU that an impression of live traffic costs the workers and the stores, in microseconds.
func (t Traffic) Micros(stores Stores) (workers, servers float64) {
	// Up to a seal a log is read and written whole. After it, its summary is read.
	short, long := min(t.logLength(), 2*logstore.DefaultSealAfter), t.logLength()
	workers = 7 + t.Identities*(6.5+0.19*short+0.018*long)
	servers = t.Identities * (10 + 0.09*short + 0.008*long)
	if stores.LogsOnDisk {
		servers = t.Identities * (27 + 0.17*short + 0.015*long)
	}
	// Only an impression that caps its person writes cap state.
	write := 10 + 2*t.Packages
	if stores.CapsByLabel {
		write = 10
	}
	fires := t.Identities * t.Capped / max(1, min(t.logLength(), 5))
	return workers + 4*fires, servers + write*fires
}
