// Withkafka runs a command beside one Apache Kafka, which the command's integration
// tests then share. CAPLINE_TEST_KAFKA_BROKERS holds its plain address; where that is
// set already, the tests that need no more than a plain broker keep using it.
//
//	go run ./internal/testing/servers/withkafka go test -tags integration ./pkg/stream/
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"example.com/capline/internal/testing/servers"
)

func main() {
	var r run
	if len(os.Args) < 2 {
		r.Fatalf("usage: withkafka COMMAND [ARGUMENT...]")
	}
	// The terminal signals the command too. Outlive it, to remove Kafka's files.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)

	broker := servers.SharedBroker(&r)
	shared, err := json.Marshal(broker)
	if err != nil {
		r.Fatalf("%v", err)
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Of two values for one name, the later wins.
	cmd.Env = append([]string{"CAPLINE_TEST_KAFKA_BROKERS=" + broker.Plain, servers.SharedBrokerVariable + "=" + string(shared)}, os.Environ()...)
	err = cmd.Run()
	r.cleanUp()
	if err != nil {
		r.Fatalf("%s: %v", os.Args[1], err)
	}
}

// run stands in for a test, as the owner of the broker.
type run struct {
	cleanups []func()
	failed   bool
}

func (r *run) Helper()          {}
func (r *run) Failed() bool     { return r.failed }
func (r *run) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

func (r *run) Logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "withkafka: "+format+"\n", args...)
}

func (r *run) Fatalf(format string, args ...any) {
	r.Logf(format, args...)
	r.failed = true
	r.cleanUp()
	os.Exit(1)
}

func (r *run) TempDir() string {
	dir, err := os.MkdirTemp("", "withkafka")
	if err != nil {
		r.Fatalf("%v", err)
	}
	r.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (r *run) cleanUp() {
	cleanups := r.cleanups
	r.cleanups = nil
	for _, f := range slices.Backward(cleanups) {
		f()
	}
}
