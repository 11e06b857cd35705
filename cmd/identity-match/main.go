// Identity-match answers eligibility from cap state, and seals TMPX tokens.
package main

import "example.com/capline/internal/service/program"

func main() { program.IdentityMatchService.Main() }
