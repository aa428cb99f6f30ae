// The Go side of the benchmarks. Each file mirrors the gosched program of the same name.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"time"
)

type measurement struct {
	Result      int     `json:"result"`
	Ms          float64 `json:"ms,omitempty"`
	RSSGrowth   int     `json:"rssGrowth,omitempty"`
	P99Ms       float64 `json:"p99Ms,omitempty"`
	HogSlowdown float64 `json:"hogSlowdown,omitempty"`
}

var programs = map[string]func(size int) measurement{
	"spawn":                timed(spawnAndJoin),
	"ping-pong":            timed(rally),
	"ping-pong-heap":       timed(rallyWithTallies),
	"buffered-channel":     timed(consume),
	"object-channel":       timed(consumeOrders),
	"select":               timed(merge),
	"mutex":                timed(contend),
	"skynet":               timed(skynet),
	"fork-join":            timed(parallelFib),
	"fib":                  timed(fib),
	"many-producers":       timed(gather),
	"held-strings":         timed(lookUpLetters),
	"uneven-workers":       timed(runUnevenWorkers),
	"parked-memory":        measureParked,
	"requests-beside-hogs": besideHogs(serveClient),
	"timers-beside-hogs":   besideHogs(submitOnTimer),
	"blocking":             timed(blockingMix),
}

func timed(work func(size int) int) func(size int) measurement {
	return func(size int) measurement {
		start := time.Now()
		result := work(size)
		return measurement{Result: result, Ms: time.Since(start).Seconds() * 1000}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) < 4 || programs[os.Args[1]] == nil {
		log.Fatal("expected the arguments: <program> <warm-up size> <size> [variant]")
	}
	program := programs[os.Args[1]]
	program(must(strconv.Atoi(os.Args[2])))
	measured := program(must(strconv.Atoi(os.Args[3])))
	must(os.Stdout.Write(append(must(json.Marshal(measured)), '\n')))
}
