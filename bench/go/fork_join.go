package main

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
