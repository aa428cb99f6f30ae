package main

import "log"

const largestLeaf = 20

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func parallelFib(n int) int {
	if n <= largestLeaf {
		return fib(n)
	}
	left := make(chan int, 1)
	go func() { left <- parallelFib(n - 1) }()
	right := parallelFib(n - 2)
	return <-left + right
}

// Go is timed against serial Go, so that its speed-up reflects the scheduler and not the language.
func measureForkJoin(n int) measurement {
	serial, parallel := timed(fib)(n), timed(parallelFib)(n)
	if serial.Result != parallel.Result {
		log.Fatalf("serial fib gave %d, but parallel fib gave %d", serial.Result, parallel.Result)
	}
	parallel.SerialMs = serial.Ms
	return parallel
}
