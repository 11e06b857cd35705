// Package doctor examines a deployment's Kafka, Valkey and keys, and says how to mend what
// it finds. It changes nothing. What stops a service at start is a failure here, through
// the same checks; what only puts data at risk is a warning.
package doctor

import (
	"fmt"
	"slices"
	"time"
)

// Status is how one check came out.
type Status string

const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failure Status = "failure"
)

// Finding is the outcome of one check. Unless it is OK, Detail says what to do.
type Finding struct {
	Status  Status `json:"status"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// Report collects findings.
type Report struct {
	Findings []Finding `json:"findings"`
}

// timeout bounds the checks of one back end, so that a frozen server gives a finding.
const timeout = 20 * time.Second

// Count returns how many findings have the status.
func (r *Report) Count(status Status) (n int) {
	for _, finding := range r.Findings {
		if finding.Status == status {
			n++
		}
	}
	return n
}

// subject takes the findings about one thing.
type subject struct {
	report *Report
	name   string
}

func (s subject) add(status Status, format string, args ...any) {
	s.report.Findings = append(s.report.Findings, Finding{status, s.name, fmt.Sprintf(format, args...)})
}

func (s subject) warn(format string, args ...any) { s.add(Warning, format, args...) }

// failed records err, if there is one.
func (s subject) failed(err error) bool {
	if err != nil {
		s.add(Failure, "%v", err)
	}
	return err != nil
}

// otherwise describes the subject, if nothing was found wrong with it.
func (s subject) otherwise(format string, args ...any) {
	if !slices.ContainsFunc(s.report.Findings, func(f Finding) bool { return f.Subject == s.name }) {
		s.add(OK, format, args...)
	}
}
