// Package program wires each of Capline's programs: its settings, what it
// opens, and the services that it runs.
package program

import "example.com/capline/pkg/policy"

// History is the setting that every reader and writer of impressions must share.
type History struct {
	Retention policy.Retention `name:"retention" default:"35d" help:"How long impressions are remembered. Give every program the same value."`
}
