package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// A goroutine checks in just before it parks, so the last few need a moment more.
const settle = 100 * time.Millisecond

// Asks the operating system, as Node does: runtime.MemStats counts something else.
func residentBytes() int {
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		return must(strconv.Atoi(strings.Fields(string(statm))[1])) * os.Getpagesize()
	}
	kibibytes := must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(os.Getpid())).Output())
	return must(strconv.Atoi(strings.TrimSpace(string(kibibytes)))) * 1024
}

func waitAtGate(gate <-chan int, checkIns chan<- int) {
	checkIns <- 1
	<-gate
	checkIns <- 1
}

func countCheckIns(checkIns <-chan int, count int) int {
	total := 0
	for i := 0; i < count; i++ {
		total += <-checkIns
	}
	return total
}

func measureParked(count int) measurement {
	gate, checkIns := make(chan int), make(chan int)
	before := residentBytes()
	start := time.Now()
	for i := 0; i < count; i++ {
		go waitAtGate(gate, checkIns)
	}
	countCheckIns(checkIns, count)
	filling := time.Since(start)
	time.Sleep(settle)
	growth := residentBytes() - before
	start = time.Now()
	close(gate)
	result := countCheckIns(checkIns, count)
	return measurement{RSSGrowth: growth, Result: result, Ms: (filling + time.Since(start)).Seconds() * 1000}
}
