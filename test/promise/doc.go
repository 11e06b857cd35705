// Package promise measures how many impressions one person gets from publishers that obey
// the protocol, under each kind of policy. Its tests need the tag "integration".
package promise
