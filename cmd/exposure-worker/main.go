// Exposure-worker writes exposure logs, evaluates caps and publishes cap fires.
package main

import "example.com/capline/internal/service/program"

func main() { program.ExposureWorkerService.Main() }
