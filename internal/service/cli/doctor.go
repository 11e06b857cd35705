package cli

import (
	"context"
	"fmt"

	"github.com/alecthomas/kong"

	"example.com/capline/internal/ops/doctor"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/service/settings"
)

type doctorCommand struct {
	Kafka   settings.Kafka   `embed:""`
	Stores  backends.Stores  `embed:""`
	History settings.History `embed:""`
	Keys    keyFile          `embed:""`
	Strict  bool             `env:"-" help:"Exit with 1 on a warning too."`
}

func (c *doctorCommand) Run(ctx context.Context, parsed *kong.Context, term *Terminal) error {
	var report doctor.Report
	report.Kafka(ctx, c.Kafka.Config(), c.History.Retention)
	if devInMemory(parsed) {
		report.Memory()
	} else {
		report.Valkey(ctx, "CAPLINE_VALKEY_URL", c.Stores.URL, c.Stores.Security.Config())
	}
	if c.Stores.CapURL != "" && c.Stores.CapURL != c.Stores.URL {
		report.Valkey(ctx, "CAPLINE_CAP_VALKEY_URL", c.Stores.CapURL, c.Stores.CapSecurity.Config())
	}
	// A back end that has failed would only fail again.
	if !devInMemory(parsed) && report.Count(doctor.Failure) == 0 {
		report.Deployment(ctx, c.Kafka.Config(), c.Stores.CapLayout, c.Stores.OpenLogs, c.Stores.OpenCaps)
	}
	report.Keys(c.Keys.Path)

	rows := [][]string{{"STATUS", "SUBJECT", "DETAIL"}}
	for _, finding := range report.Findings {
		rows = append(rows, []string{string(finding.Status), finding.Subject, finding.Detail})
	}
	if err := show(term, report, func() { term.Table(rows...) }); err != nil {
		return err
	}
	if failures, warnings := report.Count(doctor.Failure), report.Count(doctor.Warning); failures > 0 || (c.Strict && warnings > 0) {
		return fmt.Errorf("failures: %d, warnings: %d", failures, warnings)
	}
	return nil
}
