// Package bench times the built programs on real Kafka, Valkey and Kvrocks. Run it with
// `make bench-servers`. Everything shares this machine's cores, Kafka included.
package bench
