// Capfire-worker is the only writer of cap state.
package main

import "example.com/capline/internal/service/capfireworker"

func main() { capfireworker.Command.Main() }
