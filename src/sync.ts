export { Cond, lockThread, Mutex, Once, RWMutex, Semaphore, WaitGroup } from "./runtime.ts";
