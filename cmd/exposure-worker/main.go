// Exposure-worker writes exposure logs, evaluates caps and publishes cap fires.
package main

import "example.com/capline/internal/service/exposureworker"

func main() { exposureworker.Command.Main() }
