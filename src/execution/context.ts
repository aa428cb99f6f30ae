/**
 * AsyncLocalStorage. A storage that crosses threads is known by a number, and each thread has an instance of its own
 * for that. A goroutine starts with read-only copies of its spawner's stores, and keeps its context between dispatches.
 */
import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { GoError } from "../errors.ts";
import { touch } from "../linker/contact.ts";
import { defineScheme, defineTracer } from "../linker/packages.ts";
import { add } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { PackageExport } from "../values/code.ts";
import { Decoder } from "../values/decode.ts";
import { encode } from "../values/encode.ts";
import { freePayload } from "../values/wire.ts";

type Storage = AsyncLocalStorage<unknown>;

/** A storage, its store, and if that could not be copied, the message that says why. */
export type Entry = [storage: Storage, store: unknown, refusal?: string];

const SCHEME = "gosched:storage/";
const STORE = "the store of an AsyncLocalStorage";

const urls = new Map<Storage, string>();
const storages = new Map<string, Storage>();
const noContext = new AsyncResource("gosched");

/** Stands in for a store that could not be copied. That is an error only for a goroutine that asks for it. */
class Unavailable {
  readonly refusal: string;

  constructor(refusal: string) {
    this.refusal = refusal;
  }
}

function remember(url: string, storage: Storage): void {
  urls.set(storage, url);
  storages.set(url, storage);
}

const { getStore, enterWith } = AsyncLocalStorage.prototype;

class CopiedStorage extends AsyncLocalStorage<unknown> {
  override getStore(): unknown {
    const store = getStore.call(this);
    if (store instanceof Unavailable) throw new GoError("ERR_GO_UNSENDABLE", store.refusal);
    return store;
  }

  /** Contact is what makes the scheduler save a goroutine's context. */
  override enterWith(store: unknown): void {
    touch();
    enterWith.call(this, store);
  }

  /** Node's own begins by asking for the current store. */
  override run<R>(store: unknown, callback: (...args: unknown[]) => R, ...args: unknown[]): R {
    return new AsyncResource("gosched").runInAsyncScope(() => {
      enterWith.call(this, store);
      return callback(...args);
    });
  }
}

defineScheme(SCHEME, (url) => {
  if (!storages.has(url)) remember(url, new CopiedStorage());
  return storages.get(url) as Storage;
});

defineTracer((value) => {
  if (!(value instanceof AsyncLocalStorage)) return undefined;
  if (!urls.has(value) && value.constructor !== AsyncLocalStorage) return undefined;
  if (!urls.has(value)) remember(SCHEME + add(Root.Storages, 1), value);
  return new PackageExport(urls.get(value) as string, [], false);
});

function entryOf(storage: Storage): Entry {
  const store = getStore.call(storage);
  return store instanceof Unavailable ? [storage, undefined, store.refusal] : [storage, store];
}

function withoutUnsendable(entry: Entry): Entry {
  try {
    freePayload(encode(entry[1], STORE));
    return entry;
  } catch (error) {
    if (!(error instanceof GoError)) throw error;
    return [entry[0], undefined, error.message];
  }
}

export function hasStorages(): boolean {
  return urls.size !== 0;
}

/** @returns A payload of the caller's stores, or 0 if it has none. */
export function copyContext(): number {
  const entries = [...urls.keys()].map(entryOf).filter(([, store, refusal]) => store !== undefined || refusal);
  if (entries.length === 0) return 0;
  try {
    return encode(entries, STORE);
  } catch {
    return encode(entries.map(withoutUnsendable), STORE);
  }
}

/** A scope that holds no store. Node 20's `enterWith` changes the scope that it is called in, so each is new. */
export function emptyContext(): AsyncResource {
  return noContext.runInAsyncScope(currentContext);
}

export function currentContext(): AsyncResource {
  return new AsyncResource("gosched");
}

/** Puts the stores from `copyContext` in the present scope, which must be the caller's own. Frees the payload. */
export function enterContext(payload: number): void {
  try {
    for (const [storage, store, refusal] of new Decoder(payload, STORE).run() as Entry[]) {
      const canRefuse = refusal !== undefined && storage instanceof CopiedStorage;
      enterWith.call(storage, canRefuse ? new Unavailable(refusal) : store);
    }
  } finally {
    freePayload(payload);
  }
}
