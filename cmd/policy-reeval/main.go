// Command policy-reeval serves the management API and the console, and sweeps after each change.
package main

import (
	"example.com/capline/internal/app"
	"example.com/capline/internal/program"
)

func main() {
	app.Main("policy-reeval", "Serves the management API and the console, and brings cap state up to date after each change.", &program.PolicyReeval{})
}
