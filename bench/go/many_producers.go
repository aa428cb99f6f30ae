package main

import (
	"os"
	"strconv"
)

func gather(count int) int {
	producers := must(strconv.Atoi(os.Args[4]))
	numbers := make(chan int, 128)
	for first := 0; first < producers; first++ {
		go func(first int) {
			for i := first; i < count; i += producers {
				numbers <- i
			}
		}(first)
	}
	sum := 0
	for i := 0; i < count; i++ {
		sum += <-numbers
	}
	return sum
}
