package kafka_test

import (
	"os"
	"testing"

	"example.com/capline/internal/testing/servers"
)

func TestMain(m *testing.M) { os.Exit(servers.RunWaiting(m, 32)) }
