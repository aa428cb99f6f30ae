package main

type tally map[int]int

func (t tally) record(ball int) {
	t[ball%16]++
}

func (t tally) total() int {
	sum := 0
	for _, count := range t {
		sum += count
	}
	return sum
}

func rallyWithTallies(rounds int) int {
	ping, pong, partner := make(chan int), make(chan int), make(chan int)
	go func() {
		hits := tally{}
		for ball := range ping {
			hits.record(ball)
			pong <- ball + 1
		}
		partner <- hits.total()
	}()
	hits := tally{}
	ball := 0
	for i := 0; i < rounds; i++ {
		ping <- ball
		ball = <-pong
		hits.record(ball)
	}
	close(ping)
	return ball + hits.total() + <-partner
}
