package main

type order struct {
	id       int
	customer string
	price    float64
	quantity int
	paid     bool
}

var customers = [4]string{"Amara", "Bo", "Catherine", "Dmitri"}

func consumeOrders(count int) int {
	orders := make(chan order, 128)
	go func() {
		for id := 0; id < count; id++ {
			orders <- order{id, customers[id%4], float64(id%100) + 0.5, id % 10, id%2 == 0}
		}
		close(orders)
	}()
	sum := 0
	for each := range orders {
		sum += each.id + len(each.customer) + int(2*each.price) + each.quantity
		if each.paid {
			sum++
		}
	}
	return sum
}
