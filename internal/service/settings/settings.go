// Package settings holds the flags that several programs share. Each flag is also a
// variable: --foo-bar is CAPLINE_FOO_BAR. Those of Valkey are in package backends, so
// that ingest links no Valkey client.
package settings

import "example.com/capline/pkg/policy"

// History is the setting that every reader and writer of impressions must share.
type History struct {
	Retention policy.Retention `name:"retention" default:"35d" help:"How long impressions are remembered. The deployment records one value, which changes once every worker and policy-reeval has the same new one."`
}
