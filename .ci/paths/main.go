// Command paths prints the kernel paths that this CPU can run, one a line, the default first.
package main

import (
	"fmt"

	"github.com/x/apcn/internal/kernel"
)

func main() {
	for _, path := range kernel.Paths() {
		fmt.Println(path)
	}
}
