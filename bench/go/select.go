package main

import (
	"os"
	"strconv"
)

func merge(count int) int {
	capacity := must(strconv.Atoi(os.Args[4]))
	even, odd := make(chan int, capacity), make(chan int, capacity)
	produce := func(numbers chan<- int, first int) {
		for i := first; i < count; i += 2 {
			numbers <- i
		}
	}
	go produce(even, 0)
	go produce(odd, 1)
	sum := 0
	for i := 0; i < count; i++ {
		select {
		case n := <-even:
			sum += n
		case n := <-odd:
			sum += n
		}
	}
	return sum
}
