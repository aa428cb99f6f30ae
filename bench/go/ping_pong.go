package main

func rally(rounds int) int {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for ball := range ping {
			pong <- ball + 1
		}
	}()
	ball := 0
	for i := 0; i < rounds; i++ {
		ping <- ball
		ball = <-pong
	}
	close(ping)
	return ball
}
