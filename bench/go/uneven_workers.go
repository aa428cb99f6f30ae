package main

var loads = []int{8, 1, 8, 1, 4, 1, 4, 1}

func workThrough(load int, jobs <-chan int, checksums chan<- int) {
	hits := tally{}
	for round := range jobs {
		hits.record(int(churn(uint32(round+1), load*100_000) & 0xff))
	}
	sum := 0
	for key, count := range hits {
		sum += key * count
	}
	checksums <- sum
}

func runUnevenWorkers(rounds int) int {
	checksums := make(chan int)
	for _, load := range loads {
		jobs := make(chan int, 16)
		go workThrough(load, jobs, checksums)
		go func() {
			for round := 0; round < rounds; round++ {
				jobs <- round
			}
			close(jobs)
		}()
	}
	sum := 0
	for range loads {
		sum += <-checksums
	}
	return sum
}
