package kafka

import (
	"context"
	"strings"
)

// readsSealedLogs ends the client id of a group's member that reads version 2 of the logs. Release 0.1.0 does not.
const readsSealedLogs = "-v2"

// AllReadSealedLogs reports whether each program that reads logs has members in its group, and all of those read sealed ones.
func (c *Cluster) AllReadSealedLogs(ctx context.Context) (bool, error) {
	names := []string{c.Group(ExposureWorker), c.Group(CapfireWorker), c.Group(PolicyReeval)}
	groups, err := c.Admin().DescribeGroups(ctx, names...)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		// A program without members may yet start again as the older release.
		if len(groups[name].Members) == 0 {
			return false, nil
		}
		for _, member := range groups[name].Members {
			if !strings.HasSuffix(member.ClientID, readsSealedLogs) {
				return false, nil
			}
		}
	}
	return true, nil
}
