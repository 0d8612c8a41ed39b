// Command sampler is the GPU sampler alone, which is quick to build with other settings.
package main

import (
	"context"
	"log"
	"os"

	"launchpad/gpu"
)

func main() {
	if err := gpu.RunSampler(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}
