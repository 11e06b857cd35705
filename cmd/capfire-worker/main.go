// Capfire-worker is the only writer of cap state.
package main

import (
	"example.com/capline/internal/app"
	"example.com/capline/internal/program"
)

func main() {
	app.Main("capfire-worker", "Turns the cap-fires topic into the cap state that Identity Match reads. Run any number.", &program.CapfireWorker{})
}
