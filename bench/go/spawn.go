package main

import "sync"

func spawnAndJoin(count int) int {
	results := make([]int, count)
	var tasks sync.WaitGroup
	tasks.Add(count)
	for i := 0; i < count; i++ {
		go func(n int) {
			results[n] = 2 * n
			tasks.Done()
		}(i)
	}
	tasks.Wait()
	sum := 0
	for _, result := range results {
		sum += result
	}
	return sum
}
