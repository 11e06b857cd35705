//go:build integration

// Package faults breaks a running pipeline in each way that production can, and
// checks that nothing is lost.
//
// Each case starts a rig: the built programs on real servers, under a steady
// stream of pixels. It causes its fault, logs what it measured, and ends in
// verify, which holds the topic, the logs and all of cap state against the oracle.
package faults

import (
	"os"
	"testing"

	"example.com/capline/internal/testing/servers"
)

// Six rigs keep two cores about busy.
func TestMain(m *testing.M) { os.Exit(servers.RunWaiting(m, 6)) }
