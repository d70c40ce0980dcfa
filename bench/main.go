// Command bench prints the ratios in docs/performance.md.
//
// The sides of a ratio are measured in turns, so that they share the machine's
// noise, and each figure is a median over the turns.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A config says how long and how large to measure.
type config struct {
	turns  int
	turn   time.Duration // How long one side runs in one turn.
	stored int           // Requests in the large store.
	calls  int           // Calls in the soak.
	result int           // Bytes in the large result whose origins are tracked.
	print  func(row)
}

var parts = map[string]func(context.Context, config) error{
	"ticket": tickets, "adapter": adapter, "protect": protect, "policy": policyFile,
	"proxy": proxied, "size": sizes, "origins": origins,
	"durable": durable, "scale": scale, "tenants": tenantsAndRules, "memory": memoryUse, "review": review, "soak": soak,
}

// quicken takes the value of the flag -quick.
func (c *config) quicken(value string) error {
	quick, err := strconv.ParseBool(value)
	if quick {
		c.turns = 7
		c.turn = 50 * time.Millisecond
		c.stored = 10_000
		c.result = 1_000_000
		c.calls = 30_000 // Enough to fill a memory store.
	}
	return err
}

func main() {
	c := config{result: 10_000_000, print: func(r row) { fmt.Println(r) }}
	only := flag.String("only", "ticket,adapter,protect,policy,proxy,size,origins,durable,scale,tenants,memory,review,soak", "the parts to run")
	flag.IntVar(&c.turns, "turns", 31, "turns for each ratio")
	flag.DurationVar(&c.turn, "turn", 150*time.Millisecond, "the time of one side in one turn")
	flag.IntVar(&c.stored, "stored", 1_000_000, "requests in the large store, which takes about 5 kB of disk for each")
	flag.IntVar(&c.calls, "calls", 1_000_000, "calls in the soak")
	flag.BoolFunc("quick", "run every row in about two minutes, with fewer turns and smaller stores; later flags override it", c.quicken)
	flag.Parse()
	log.SetFlags(0)

	fmt.Printf("%s %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for name := range strings.SplitSeq(*only, ",") {
		part := parts[name]
		if part == nil {
			log.Printf("no part %q; there are %v", name, slices.Sorted(maps.Keys(parts)))
			os.Exit(2)
		}
		if err := part(context.Background(), c); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}
