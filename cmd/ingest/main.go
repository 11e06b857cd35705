// Ingest takes pixels, opens their TMPX tokens, and publishes exposures.
package main

import "example.com/capline/internal/service/ingest"

func main() { ingest.Command.Main() }
