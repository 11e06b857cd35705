// Capfire-worker is the only writer of cap state.
package main

import "example.com/capline/internal/program"

func main() { program.CapfireWorkerService.Main() }
