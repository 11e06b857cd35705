// Package backends runs the whole pipeline on real Kafka and Valkey in each supported
// shape, and with no more rights than docs/backends.md grants. Its tests are behind the
// integration tag.
package backends
