package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const warmUpHogs = 4

type hog struct {
	rounds atomic.Int64
	state  uint32
	_      [52]byte // A cache line for each.
}

// Runs `during` once every hog has had a slice, and gives the hogs' time per round meanwhile.
func withHogs(count int, during func()) float64 {
	hogs := make([]hog, count)
	var stop atomic.Bool
	var running sync.WaitGroup
	running.Add(count)
	for i := range hogs {
		hogs[i].state = uint32(i + 1)
		go func(h *hog) {
			for !stop.Load() {
				h.state = churn(h.state, 25_000)
				h.rounds.Add(1)
			}
			running.Done()
		}(&hogs[i])
	}
	total := func() (sum int64) {
		for i := range hogs {
			sum += hogs[i].rounds.Load()
		}
		return sum
	}
	for i := range hogs {
		for hogs[i].rounds.Load() == 0 {
			time.Sleep(10 * time.Millisecond)
		}
	}
	start, before := time.Now(), total()
	during()
	perRound := time.Since(start).Seconds() / float64(total()-before)
	stop.Store(true)
	running.Wait()
	return perRound
}

func besideHogs(probe func(count int) measurement) func(count int) measurement {
	best := math.Inf(1)
	hogs := warmUpHogs
	return func(count int) (measured measurement) {
		best = math.Min(best, withHogs(runtime.GOMAXPROCS(0), func() { time.Sleep(time.Second / 2) }))
		perRound := withHogs(hogs, func() { measured = probe(count) })
		hogs = must(strconv.Atoi(os.Args[4]))
		measured.HogSlowdown = perRound / best
		return measured
	}
}

func serveClient(count int) (measured measurement) {
	client := exec.Command(os.Getenv("BENCH_NODE"), "common/client.js", strconv.Itoa(count))
	client.Stderr = os.Stderr
	replies, requests := must(client.StdinPipe()), bufio.NewScanner(must(client.StdoutPipe()))
	defer replies.Close()
	if err := client.Start(); err != nil {
		log.Fatal(err)
	}
	for requests.Scan() && !strings.HasPrefix(requests.Text(), "{") {
		go func(n int) { must(fmt.Fprintln(replies, n, 2*n)) }(must(strconv.Atoi(requests.Text())))
	}
	return *must(&measured, json.Unmarshal(requests.Bytes(), &measured))
}

// Mirrors common/latency.js.
func submitOnTimer(count int) measurement {
	latencies := make([]float64, count)
	var sum atomic.Int64
	var tasks sync.WaitGroup
	tasks.Add(count)
	start := time.Now()
	for i := 0; i < count; i++ {
		due := start.Add(time.Duration(i) * 5 * time.Millisecond)
		time.Sleep(time.Until(due))
		go func(n int) {
			sum.Add(int64(2 * n))
			latencies[n] = time.Since(due).Seconds() * 1000
			tasks.Done()
		}(i)
	}
	tasks.Wait()
	sort.Float64s(latencies)
	return measurement{Result: int(sum.Load()), P99Ms: latencies[int(math.Ceil(0.99*float64(count)))-1]}
}
