/** One published copy of a module-level value. Each thread decodes it once, when a goroutine first reads it. */
import { GoError, type GoErrorCode } from "../errors.ts";
import { free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { HandleKind } from "../memory/layout.ts";
import { Decoder } from "../values/decode.ts";
import { defineHandleType, Handle, newRecord, track } from "../values/handles.ts";
import { freePayload } from "../values/wire.ts";

const enum Field {
  Payload = 2,
  Flags = 3,
  Size = 4,
}

export const enum PublicationFlag {
  /** Reading it is contact with this thread. */
  ThreadLocal = 1,
  /** It holds the code and message of an error, in place of the value. */
  Refused = 2,
  /** It holds the URL and path of a package's export, which each read follows afresh. */
  Import = 4,
}

export class Publication extends Handle {
  private decoded: { value: unknown; objects: object[] } | undefined;

  static create(payload: number, flags: number): Publication {
    const address = newRecord(HandleKind.Publication, Field.Size);
    words[address + Field.Payload] = payload;
    words[address + Field.Flags] = flags;
    return track(address, new Publication(address));
  }

  has(flag: PublicationFlag): boolean {
    return (words[this.address + Field.Flags] & flag) !== 0;
  }

  private decode(variable: string): { value: unknown; objects: object[] } {
    if (this.decoded === undefined) {
      const decoder = new Decoder(words[this.address + Field.Payload], variable);
      this.decoded = { value: decoder.run(), objects: decoder.objects };
    }
    return this.decoded;
  }

  read(variable: string): unknown {
    const { value } = this.decode(variable);
    if (this.has(PublicationFlag.Refused)) throw new GoError(...(value as [GoErrorCode, string]));
    return value;
  }

  objectAt(index: number): object {
    const object = this.decode("module-level data").objects[index];
    keptAlive.set(object, this);
    return object;
  }
}

/** While a borrowed object lives, its publication must not be collected and decoded a second time. */
const keptAlive = new WeakMap<object, Publication>();

defineHandleType(HandleKind.Publication, {
  open: (address: number): Publication => new Publication(address),
  destroy(address: number): void {
    freePayload(words[address + Field.Payload]);
    free(address, Field.Size);
  },
});
