// Multicall is every program in one file, for the image: it runs the service that it is
// called as, and otherwise the command line. The programs share nearly all of their code,
// so six files would be five times the size.
package main

import (
	"os"
	"path/filepath"

	"example.com/capline/internal/service/all"
	"example.com/capline/internal/service/cli"
)

func main() {
	for _, service := range all.Commands() {
		if service.Name == filepath.Base(os.Args[0]) {
			service.Main()
			return
		}
	}
	cli.Main()
}
