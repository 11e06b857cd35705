package policy

import (
	"fmt"
	"strings"
	"time"
)

// Describe says all of a policy in a few words: "5 per 7d, cooldown 30m". The command line and the console both show it.
func (p Policy) Describe() string {
	var parts []string
	if p.Max > 0 {
		parts = append(parts, fmt.Sprintf("%d per %s", p.Max, p.DescribeWindow()))
	}
	if p.Suppress != (Window{}) {
		parts = append(parts, "cooldown "+p.Suppress.String())
	}
	if p.Per != "" {
		parts = append(parts, "for "+string(p.Per))
	}
	if p.Strict {
		parts = append(parts, "strict")
	}
	if p.TimeZone != "" {
		parts = append(parts, p.TimeZone)
	}
	if p.Status == Paused {
		parts = append(parts, p.Status.String())
	}
	return strings.Join(parts, ", ")
}

// DescribeWindow writes the window, with its start and end if it is a campaign.
func (p Policy) DescribeWindow() string {
	if p.Window.Unit == Campaign {
		return fmt.Sprintf("campaign %s to %s", p.StartsAt.Format(time.RFC3339), p.EndsAt.Format(time.RFC3339))
	}
	return p.Window.String()
}
