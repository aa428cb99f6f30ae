/** What the locks of `gosched/sync` have in common. */
import { GoError } from "../../errors.ts";
import { destroyWaitable, newWaitable } from "../../execution/waitable.ts";
import type { HandleKind } from "../../memory/layout.ts";
import { defineHandleType, Handle, track } from "../../values/handles.ts";

type SyncClass = abstract new (...args: never[]) => SyncHandle;

const kinds = new Map<SyncClass, HandleKind>();

export function misuse(message: string): GoError {
  return new GoError("ERR_GO_SYNC", message);
}

/** Its constructor makes a new record, whose own fields are all 0. Other threads' wrappers skip that. */
export class SyncHandle extends Handle {
  constructor() {
    const kind = kinds.get(new.target);
    if (kind === undefined) {
      throw misuse(
        `${new.target.name} extends a class of gosched/sync, whose other members could not cross threads. ` +
          "Keep the lock in a field instead.",
      );
    }
    super(newWaitable(kind));
    track(this.address, this);
  }
}

export function defineSync(
  kind: HandleKind,
  type: SyncClass,
  destroy: (record: number) => void = destroyWaitable,
): void {
  kinds.set(type, kind);
  defineHandleType(kind, { open: (record) => Reflect.construct(Handle, [record], type), destroy });
}
