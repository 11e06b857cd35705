package deployment_test

import (
	"errors"
	"slices"
	"testing"

	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/capstate"
)

func TestALayoutIsAdmittedOnlyWhileItIsComplete(t *testing.T) {
	const packages, labels, both = capstate.Packages, capstate.Labels, capstate.Both
	first := deployment.Recorded{Settings: deployment.Settings{Layout: labels}, Serial: 1}
	filling := first.Next(deployment.Settings{Layout: both})
	removing := filling.Switched().Next(deployment.Settings{Layout: packages})
	released := deployment.Commits{Offsets: map[string]map[int32]int64{"a program": {0: 7}}}
	for name, c := range map[string]struct {
		recorded deployment.Recorded
		admitted []capstate.Layout
	}{
		"new":           {deployment.Commits{}.Or(first.Settings), []capstate.Layout{labels, both}},
		"release 0.1.0": {released.Or(first.Settings), []capstate.Layout{packages, both}},
		"filling":       {filling, []capstate.Layout{labels, both}},
		"filled":        {filling.Switched(), []capstate.Layout{packages, labels, both}},
		"removing":      {removing, []capstate.Layout{packages, both}},
	} {
		for _, layout := range []capstate.Layout{packages, labels, both} {
			if err := c.recorded.Admit(layout); errors.Is(err, deployment.ErrRefused) == slices.Contains(c.admitted, layout) {
				t.Errorf("%s: %s gets %v", name, layout, err)
			}
		}
	}
}
