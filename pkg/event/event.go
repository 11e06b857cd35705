package event

import "time"

// Version is the "v" of every event that this release writes and reads.
const Version = 1

// MaxSize is the most bytes in one event. The largest real one is a pixel with a 16 kB URL.
const MaxSize = 256 << 10

// MaxClockSkew is how far in the future a time may be.
const MaxClockSkew = time.Minute

// MaxAhead is how far an impression may be ahead of the clock of the worker that counts it.
const MaxAhead = 10 * time.Minute

// LastSecond is the end of the year 9999. Not far beyond it a time does not fit
// a log, and further on Valkey refuses it as an expiry, which would stall a worker.
const LastSecond = 253402300799

// Format is how a record's value is encoded.
type Format uint8

// The formats.
const (
	MessagePack Format = iota
	JSON
)
