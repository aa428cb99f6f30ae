//go:build unix

package main

import (
	"syscall"
	"time"
)

// Unlike time.Sleep, this keeps the thread. A preemption signal can end the call early, so it is repeated.
func sleepInKernel(ms time.Duration) {
	for end := time.Now().Add(ms * time.Millisecond); time.Now().Before(end); {
		left := syscall.NsecToTimeval(time.Until(end).Nanoseconds())
		syscall.Select(0, nil, nil, nil, &left)
	}
}
