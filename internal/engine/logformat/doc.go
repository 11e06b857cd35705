// Package logformat is what an exposure log holds, and its bytes. It does no I/O.
//
// A log is one identity's impressions. A [Draft] merges new ones into stored
// bytes, and a [Decoder] turns stored bytes into a [Log] for reading. A
// [History] is several of those.
//
// A log names packages, and not labels. Labels are looked up on reading, so
// nothing depends on the order in which impressions and changes arrive.
package logformat
