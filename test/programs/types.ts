// Type-checked, never run. Each misuse must be an error, or its directive is one.
import { after, chan, go, group, parallel, type Receiver, select, type Task, ticker } from "gosched";
import { Cond, lockThread, Mutex, RWMutex, Semaphore } from "gosched/sync";

type Same<A, B> = [A, B] extends [B, A] ? (0 extends 1 & A ? false : true) : false;
declare function expectType<Expected>(): <Actual>(
  value: Actual,
  ...proof: Same<Actual, Expected> extends true ? [] : [never]
) => void;

const double = async (n: number) => 2 * n;
const numbers = chan<number>();

expectType<Task<number>>()(go.with({ name: "twice" }).blocking(double, 1));
expectType<number>()(await group((g) => g.go(double, 1), { limit: 2 }));
expectType<number[]>()(await parallel(numbers, double, { ordered: false }).toArray());
expectType<number>()(await new RWMutex().run(() => lockThread(() => double(1))));
new Cond(new RWMutex());

const { signal } = new AbortController();
const won = await select({ numbers, text: go(() => "a"), tick: ticker(1), signal, late: after(1), off: undefined });
if (won.key === "text") expectType<string>()(won.value);
if (won.key === "numbers" && won.ok) expectType<number>()(won.value);
if (won.key === "signal") expectType<unknown>()(won.value);
expectType<"numbers" | "text" | "tick" | "signal" | "late">()(won.key);

// @ts-expect-error a call in place of a function
go(double(1));
// @ts-expect-error an argument of the wrong type
go(double, "1");
// @ts-expect-error a missing argument
go(double);
// @ts-expect-error a promise as a case
select({ started: numbers.recv() });
// @ts-expect-error a message of the wrong type
numbers.sending("1");
// @ts-expect-error a receiver cannot send
(numbers as Receiver<number>).send(1);
// @ts-expect-error a ticker cannot be closed
ticker(1).close();
// @ts-expect-error items of the wrong type
parallel(["1"], double);
// @ts-expect-error a misspelt option
group(() => {}, { limits: 1 });
// @ts-expect-error a Mutex has no readers
new Mutex().readLock();
// @ts-expect-error a Cond needs a mutex
new Cond(new Semaphore(1));
