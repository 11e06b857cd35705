// Package policy says what a frequency cap is. It does no I/O.
//
// A [Label] such as "campaign:42" groups packages. A [Policy] limits the
// impressions of one label to a maximum in a [Window], to a cooldown after each
// one, or to both. [Compile] checks a policy and returns its [Rule], and a
// [Tally] applies the rule to one impression and those before it.
//
// Impression times are Unix milliseconds. Expiries are whole Unix seconds.
package policy
