// Package all lists the long-running programs.
package all

import (
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/capfireworker"
	"example.com/capline/internal/service/exposureworker"
	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/service/policyreeval"
)

// Commands returns them in the order that an impression meets them.
func Commands() []app.Command {
	return []app.Command{ingest.Command, exposureworker.Command, capfireworker.Command, policyreeval.Command, identitymatch.Command}
}
