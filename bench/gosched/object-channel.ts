import { chan, go, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { checksumOf, type Order, orderOf } from "../common/orders.js";
import { readArguments, report } from "../common/protocol.js";

async function produce(orders: Sender<Order>, count: number): Promise<void> {
  for (let i = 0; i < count; i++) await orders.send(orderOf(i));
  orders.close();
}

async function consume(count: number): Promise<number> {
  const orders = chan<Order>(128);
  go(produce, orders, count);
  let sum = 0;
  for await (const order of orders) sum += checksumOf(order);
  return sum;
}

report(await go(measure, consume, readArguments()));
