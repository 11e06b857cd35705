// Ingest takes pixels, opens their TMPX tokens, and publishes exposures.
package main

import (
	"example.com/capline/internal/app"
	"example.com/capline/internal/program"
)

func main() {
	app.Main("ingest", "Takes pixels, opens their TMPX tokens, and publishes exposures.", &program.Ingest{})
}
