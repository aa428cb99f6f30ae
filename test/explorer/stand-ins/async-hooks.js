/** No scenario uses a context. */

export class AsyncResource {
  runInAsyncScope(callback, receiver, ...args) {
    return callback.call(receiver, ...args);
  }
}

export class AsyncLocalStorage {
  getStore() {}

  enterWith() {}
}
