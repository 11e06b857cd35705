// Package exposure keeps each identity's impressions and evaluates caps on them.
//
// An [Impression] goes into the log of every identity that it carries.
// [Logs.Append] writes impressions, and [Logs.Read] returns a [History]: the
// logs of some identities, and of those that they have arrived with. An
// [Evaluator] applies the catalog's rules to a history.
//
// Logs hold packages, not labels, and nonces, not verdicts on them. Both are
// resolved on reading, so nothing depends on the order of arrival.
//
// An index lists the identities of each package and week, so that a change to
// the catalog reads only the logs that it affects. It names one identity of
// each impression, its anchor, whose log names the rest.
package exposure
