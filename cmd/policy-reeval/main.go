// Command policy-reeval serves the management API and the console, and sweeps after each change.
package main

import "example.com/capline/internal/service/policyreeval"

func main() { policyreeval.Command.Main() }
