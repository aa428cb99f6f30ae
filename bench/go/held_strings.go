package main

import "strings"

func lookUpLetters(count int) int {
	const workers, length = 100, 100_000
	places, answers := make(chan int, 128), make(chan bool, 128)
	for i := 0; i < workers; i++ {
		go func() {
			text := strings.Repeat("ab", length/2)
			for place := range places {
				answers <- int(text[place]) == 97+place%2
			}
		}()
	}
	go func() {
		for i := 0; i < count; i++ {
			places <- i % length
		}
		close(places)
	}()
	right := 0
	for i := 0; i < count; i++ {
		if <-answers {
			right++
		}
	}
	return right
}
