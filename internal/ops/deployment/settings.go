package deployment

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/support/setting"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// Settings are those of which a deployment has one value. Each program is given
// some, and acts on the recorded ones. Those change once all programs are given others.
type Settings struct {
	Retention    time.Duration   `json:"retention_ns"`
	ReplayWindow time.Duration   `json:"replay_window_ns"`
	Layout       capstate.Layout `json:"cap_layout"`
}

func (s Settings) String() string {
	return fmt.Sprintf("%s=%s CAPLINE_REPLAY_WINDOW=%s CAPLINE_CAP_LAYOUT=%s", setting.Retention, policy.Retention(s.Retention), s.ReplayWindow, s.Layout)
}

// Recorded is a deployment's settings. Serial counts their changes from 1, and is 0 where none are recorded.
type Recorded struct {
	Settings
	Serial int64 `json:"serial"`
	// Switching says that the layout was Before until this change, and that a layout has still to be filled or removed.
	Switching bool            `json:"switching,omitempty"`
	Before    capstate.Layout `json:"layout_before,omitempty"`
}

func newer(a, b Recorded) Recorded {
	if b.Serial > a.Serial {
		return b
	}
	return a
}

// note travels with each offset that a program commits.
type note struct {
	Recorded Recorded `json:"recorded"`
	Given    Settings `json:"given"`
}

// topics is what each of the programs that share the settings consumes.
var topics = map[string]stream.Topic{
	kafka.ExposureWorker: stream.Exposures, kafka.CapfireWorker: stream.CapFires, kafka.PolicyReeval: stream.PolicyChanges,
}

// Commits is what the programs' committed offsets say.
type Commits struct {
	// Offsets are by program and partition.
	Offsets  map[string]map[int32]int64
	Recorded Recorded
	// Given lists the settings that each program's instances have. Those of release 0.1.0 show as zero.
	Given map[string]map[Settings]bool
}

// ReadCommits needs only the right to describe the groups, which every account has.
func ReadCommits(ctx context.Context, cluster *kafka.Cluster) (Commits, error) {
	all := Commits{Offsets: map[string]map[int32]int64{}, Given: map[string]map[Settings]bool{}}
	for program, topic := range topics {
		commits, err := cluster.Commits(ctx, topic, program)
		if err != nil {
			return all, err
		}
		all.Offsets[program], all.Given[program] = map[int32]int64{}, map[Settings]bool{}
		for partition, commit := range commits {
			var n note
			if json.Unmarshal(commit.Note, &n) == nil {
				all.Recorded = newer(all.Recorded, n.Recorded)
			}
			all.Offsets[program][partition], all.Given[program][n.Given] = commit.Offset, true
		}
	}
	return all, nil
}

// AllHave reports whether every instance of every program was given some settings.
func (c Commits) AllHave(s Settings) bool {
	for _, given := range c.Given {
		if len(given) != 1 || !given[s] {
			return false
		}
	}
	return true
}
