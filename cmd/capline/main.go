// Capline is the operator's command line.
package main

import "example.com/capline/internal/service/cli"

func main() { cli.Main() }
