// Ingest takes pixels, opens their TMPX tokens, and publishes exposures.
package main

import "example.com/capline/internal/service/program"

func main() { program.IngestService.Main() }
