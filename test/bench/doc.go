// Package bench times the built programs on real Kafka and Valkey. Run it with
// `make bench-servers`. Everything shares this machine's cores, Kafka included.
package bench
