// Exposure-worker writes exposure logs, evaluates caps and publishes cap fires.
package main

import (
	"example.com/capline/internal/app"
	"example.com/capline/internal/program"
)

func main() {
	app.Main("exposure-worker", "Counts the exposures topic into Valkey, evaluates caps and publishes cap fires. Run any number.", &program.ExposureWorker{})
}
