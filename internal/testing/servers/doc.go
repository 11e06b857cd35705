// Package servers starts real servers and Capline's built programs for integration
// tests. Each runs on a free loopback port and is stopped when its test ends.
// scripts/install-tools.sh installs the servers.
//
// A test that should pass on any back end asks for [Kafka] and [Valkey], which return
// [Settings] for a child process or, through [Parse], for a library:
//
//	kafka, valkey := servers.Kafka(t), servers.Valkey(t)
//	config := servers.Parse[settings.Kafka](t, kafka).Config()
//	pipeline := servers.StartPipeline(t, kafka, valkey)
//
// A test that stops, freezes or configures a server starts its own, with [StartKafka],
// [StartValkey], [StartValkeyCluster] or [StartSentinel].
//
// The environment can change what Kafka and Valkey return:
//
//	CAPLINE_TEST_BACKENDS=production  Kafka on SCRAM over TLS, and a three-shard Valkey cluster on TLS
//	CAPLINE_TEST_KAFKA_BROKERS        a running broker without authentication
//	CAPLINE_TEST_VALKEY_URL           a running, empty Valkey, which the tests take in turn and flush
package servers
