package main

import (
	"sync"
	"sync/atomic"
)

func churn(x uint32, steps int) uint32 {
	for step := 0; step < steps; step++ {
		x ^= x << 13
		x ^= x >> 17
		x ^= x << 5
	}
	return x
}

// Go has no way to declare a blocking call, so both variants run this.
func blockingMix(count int) int {
	var sum atomic.Int64
	var tasks sync.WaitGroup
	tasks.Add(count)
	for i := 0; i < count; i++ {
		go func(n int) {
			if n%33 == 0 {
				sleepInKernel(50)
				sum.Add(int64(n))
			} else {
				sum.Add(int64(churn(uint32(n+1), 930_000) & 0xff))
			}
			tasks.Done()
		}(i)
	}
	tasks.Wait()
	return int(sum.Load())
}
