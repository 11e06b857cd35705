// Capline is the operator's command line.
package main

import "example.com/capline/internal/cli"

func main() { cli.Main() }
