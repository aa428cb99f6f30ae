package main

import (
	"os"
	"strconv"
	"sync"
)

func contend(count int) int {
	goroutines := must(strconv.Atoi(os.Args[4]))
	var mutex sync.Mutex
	var finished sync.WaitGroup
	counter := 0
	finished.Add(goroutines)
	for i := 0; i < goroutines; i++ {
		go func() {
			for j := 0; j < count/goroutines; j++ {
				mutex.Lock()
				counter++
				mutex.Unlock()
			}
			finished.Done()
		}()
	}
	finished.Wait()
	return counter
}
