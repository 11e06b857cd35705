// Command policy-reeval serves the management API and the console, and sweeps after each change.
package main

import "example.com/capline/internal/service/program"

func main() { program.PolicyReevalService.Main() }
