/** One published copy of a module-level value. Each thread decodes it once, when a goroutine first reads it. */
import { GoError, type GoErrorCode } from "../errors.ts";
import { free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { HandleKind } from "../memory/layout.ts";
import { Decoder, decode } from "../values/decode.ts";
import { encode, type Place } from "../values/encode.ts";
import { defineHandleType, Handle, newRecord, track } from "../values/handles.ts";
import { freePayload } from "../values/wire.ts";
import { isConstant } from "./constants.ts";

const enum Field {
  Payload = 2,
  Flags = 3,
  /** A payload of the indexes of the objects that keep their identity when they are sent. */
  Constants = 4,
  Size = 6,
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
  private originals: object[] | undefined;
  private decoded: { value: unknown; objects: object[] } | undefined;

  /** `objects` are the originals, which main gets back in place of copies. */
  static create(payload: number, flags: number, objects: object[] = []): Publication {
    const address = newRecord(HandleKind.Publication, Field.Size);
    words[address + Field.Payload] = payload;
    words[address + Field.Flags] = flags;
    const constants = objects.flatMap((object, index) => (isConstant(object) ? [index] : []));
    words[address + Field.Constants] = encode(constants, "indexes");
    const publication = new Publication(address);
    publication.originals = objects;
    return track(address, publication);
  }

  has(flag: PublicationFlag): boolean {
    return (words[this.address + Field.Flags] & flag) !== 0;
  }

  private decode(variable: string): { value: unknown; objects: object[] } {
    if (this.decoded === undefined) {
      const decoder = new Decoder(words[this.address + Field.Payload], variable);
      this.decoded = { value: decoder.run(), objects: decoder.objects };
      for (const index of decode(words[this.address + Field.Constants]) as number[])
        copiedConstants.set(decoder.objects[index], [this, index]);
    }
    return this.decoded;
  }

  read(variable: string): unknown {
    const { value } = this.decode(variable);
    if (this.has(PublicationFlag.Refused)) throw new GoError(...(value as [GoErrorCode, string]));
    return value;
  }

  /** This thread's copies, once it has been read. */
  get objects(): object[] {
    return this.decoded?.objects ?? [];
  }

  objectAt(index: number): object {
    if (this.originals !== undefined) return this.originals[index];
    const object = this.decode("module-level data").objects[index];
    keptAlive.set(object, this);
    return object;
  }
}

/** This thread's copies of main's constants. */
export const copiedConstants: WeakMap<object, Place> = new WeakMap();

/** While a borrowed object lives, its publication must not be collected and decoded a second time. */
const keptAlive = new WeakMap<object, Publication>();

defineHandleType(HandleKind.Publication, {
  open: (address: number): Publication => new Publication(address),
  destroy(address: number): void {
    freePayload(words[address + Field.Payload]);
    freePayload(words[address + Field.Constants]);
    free(address, Field.Size);
  },
});
