//go:build integration

// Package faults breaks a running pipeline in each way that production can, and
// checks that nothing is lost.
//
// Each case starts a rig: the built programs on real servers, under a steady
// stream of pixels. It causes its fault, logs what it measured, and ends in
// verify, which holds the topic, the logs and all of cap state against the oracle.
package faults

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// The cases mostly wait for timeouts, so more can run at once than there are cores.
	// The command line is parsed later, and overrides this.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
