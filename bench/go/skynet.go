package main

const fanOut = 10

func sumSubtree(parent chan<- int, first, leaves int) {
	if leaves == 1 {
		parent <- first
		return
	}
	children := make(chan int)
	share := leaves / fanOut
	for i := 0; i < fanOut; i++ {
		go sumSubtree(children, first+i*share, share)
	}
	sum := 0
	for i := 0; i < fanOut; i++ {
		sum += <-children
	}
	parent <- sum
}

func skynet(leaves int) int {
	root := make(chan int)
	go sumSubtree(root, 0, leaves)
	return <-root
}
