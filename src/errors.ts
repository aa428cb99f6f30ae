export type GoErrorCode =
  | "ERR_GO_ARGUMENT"
  | "ERR_GO_CAPTURE"
  | "ERR_GO_CLOSED"
  | "ERR_GO_DEADLOCK"
  | "ERR_GO_LIMIT"
  | "ERR_GO_NOT_COMPILED"
  | "ERR_GO_SYNC"
  | "ERR_GO_THREAD"
  | "ERR_GO_UNSENDABLE"
  | "ERR_GO_UNSUPPORTED";

/** Every error that gosched itself raises. `code` is stable; the message names the cause and the fix. */
export class GoError extends Error {
  readonly code: GoErrorCode;

  constructor(code: GoErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
Object.defineProperty(GoError.prototype, "name", { value: "GoError", writable: true, configurable: true });
