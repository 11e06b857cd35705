// Identity-match answers eligibility from cap state, and seals TMPX tokens.
package main

import (
	"example.com/capline/internal/app"
	"example.com/capline/internal/program"
)

func main() {
	app.Main("identity-match", "Answers eligibility from cap state, and seals TMPX tokens.", &program.IdentityMatch{})
}
