package main

import (
	"syscall"
	"time"
)

// Unlike time.Sleep, this keeps the thread. It waits for the end of its own process, and so always times out.
func sleepInKernel(ms time.Duration) {
	must(syscall.WaitForSingleObject(must(syscall.GetCurrentProcess()), uint32(ms)))
}
