// Identity-match answers eligibility from cap state, and seals TMPX tokens.
package main

import "example.com/capline/internal/service/identitymatch"

func main() { identitymatch.Command.Main() }
