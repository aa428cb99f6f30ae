import { sleep } from "gosched";
import { dump } from "gosched/debug";

/** Waits until every other goroutine of this process has parked or ended, which no fixed delay can promise. */
export async function allParked() {
  do await sleep(2);
  while (!(await dump()).includes(" 0 running, 0 runnable"));
}
