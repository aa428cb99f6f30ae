/** A promise for one listener, which it calls at once. A real one would settle only after the run. */
export class Eventual {
  constructor(executor) {
    this.outcome = undefined;
    this.listener = undefined;
    executor(
      (value) => this.settle(value),
      (error) => MEMORY.fail(`A promise was rejected with ${error}`),
    );
  }

  settle(value) {
    if (this.listener === undefined) this.outcome = { value };
    else this.listener(value);
  }

  // biome-ignore lint/suspicious/noThenProperty: it stands in for a promise
  then(listener) {
    if (this.outcome === undefined) this.listener = listener;
    else listener(this.outcome.value);
  }
}
