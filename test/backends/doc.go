// Package backends runs the built programs on secured Kafka and Valkey, with no more
// rights than docs/backends.md grants them. Its tests are behind the integration tag.
package backends
