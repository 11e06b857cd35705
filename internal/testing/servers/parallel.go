package servers

import (
	"flag"
	"strconv"
)

// RunWaiting is m.Run for tests that mostly wait for timeouts, so that more can run
// at once than there are cores. -parallel on the command line overrides it.
func RunWaiting(m interface{ Run() int }, parallel int) int {
	if err := flag.Set("test.parallel", strconv.Itoa(parallel)); err != nil {
		panic(err)
	}
	return m.Run()
}
