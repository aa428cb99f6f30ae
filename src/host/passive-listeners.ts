/** Listeners for signals that are gosched's own. They wake no goroutine, so they must not hide a deadlock. */

/** Registered, since entries that are built apart from the runtime have their own copy of this module. */
const PASSIVE = Symbol.for("gosched.passive");

export function passive<Listener extends object>(listener: Listener): Listener {
  return Object.assign(listener, { [PASSIVE]: true });
}

export function programListensForSignals(): boolean {
  const signals = process.eventNames().filter((name) => String(name).startsWith("SIG")) as NodeJS.Signals[];
  return signals.some((signal) => process.listeners(signal).some((listener) => !(PASSIVE in listener)));
}
