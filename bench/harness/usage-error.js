/** A mistake in the command line or the set-up. It is printed without a stack, so its message must give the fix. */
export class UsageError extends Error {}
