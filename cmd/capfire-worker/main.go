// Capfire-worker is the only writer of cap state.
package main

import "example.com/capline/internal/service/program"

func main() { program.CapfireWorkerService.Main() }
