/**
 * This thread's wrappers of shared records, by address, and noticing when they die.
 *
 * A WeakRef and a finalizer cost about a microsecond, which is more than a channel's whole life may take. So small
 * handles join a cohort, which holds its members and is held by each of them, and is watched as one. A member that
 * lives on keeps the others' memory in use, so cohorts are broken up whenever memory is short.
 */

import { freeAsGarbage } from "../memory/pressure.ts";

const COHORT_SIZE = 32;
/** Records of one size are allocated side by side, so pages beat a hash table. */
const PAGE_BITS = 11;
/** The smallest block has four words. */
const RECORD_BITS = 2;
const CACHE_BITS = 8;

class Cohort {
  readonly members: Member[] = [];
  readonly addresses: number[] = [];
  readonly reference: WeakRef<Cohort> = new WeakRef(this);
}

export interface Member {
  cohort: unknown;
}

class Page {
  readonly entries = new Array<WeakRef<object> | undefined>(1 << (PAGE_BITS - RECORD_BITS));
  used = 0;
}

export class Wrappers {
  private readonly pages = new Map<number, Page>();
  private readonly finalizer: FinalizationRegistry<number[]>;
  /** Cohorts and lone wrappers, by their addresses, which is all that the finalizer gets. */
  private readonly watched = new Map<number[], WeakRef<object>>();
  private readonly onCollected: (address: number) => void;
  private filling: Cohort | undefined;
  /** A WeakRef is slow to read, so recent wrappers are also held strongly. */
  private readonly cachedAddresses = new Int32Array(1 << CACHE_BITS);
  private readonly cached: (object | undefined)[] = Array.from(this.cachedAddresses, () => undefined);

  constructor(onCollected: (address: number) => void) {
    this.onCollected = onCollected;
    this.finalizer = new FinalizationRegistry((addresses) => this.letGo(addresses));
  }

  private letGo(addresses: number[]): void {
    const reference = this.watched.get(addresses);
    this.watched.delete(addresses);
    freeAsGarbage(() => {
      for (const address of addresses.splice(0)) {
        // A newer wrapper may have taken the entry.
        if (this.entry(address) === reference) this.deleteEntry(address);
        this.onCollected(address);
      }
    });
  }

  private entry(address: number): WeakRef<object> | undefined {
    return this.pages.get(address >> PAGE_BITS)?.entries[indexInPage(address)];
  }

  private setEntry(address: number, entry: WeakRef<object>): void {
    let page = this.pages.get(address >> PAGE_BITS);
    if (page === undefined) {
      page = new Page();
      this.pages.set(address >> PAGE_BITS, page);
    }
    if (page.entries[indexInPage(address)] === undefined) page.used++;
    page.entries[indexInPage(address)] = entry;
  }

  private deleteEntry(address: number): void {
    const page = this.pages.get(address >> PAGE_BITS) as Page;
    page.entries[indexInPage(address)] = undefined;
    if (--page.used === 0) this.pages.delete(address >> PAGE_BITS);
  }

  private cache(address: number, wrapper: object): void {
    this.cachedAddresses[cacheIndex(address)] = address;
    this.cached[cacheIndex(address)] = wrapper;
  }

  private watch(holder: object, reference: WeakRef<object>, addresses: number[]): void {
    this.watched.set(addresses, reference);
    this.finalizer.register(holder, addresses);
  }

  /** For a thread that is about to exit, when no finalizer runs. */
  releaseAll(): void {
    for (const addresses of this.watched.keys()) addresses.splice(0).forEach(this.onCollected);
  }

  addAlone(address: number, wrapper: object): void {
    const reference = new WeakRef(wrapper);
    this.setEntry(address, reference);
    this.watch(wrapper, reference, [address]);
  }

  addToCohort(address: number, member: Member): void {
    if (this.filling === undefined || this.filling.members.length === COHORT_SIZE) {
      this.filling = new Cohort();
      this.watch(this.filling, this.filling.reference, this.filling.addresses);
    }
    member.cohort = this.filling;
    this.filling.members.push(member);
    this.filling.addresses.push(address);
    this.setEntry(address, this.filling.reference);
    this.cache(address, member);
  }

  /** A shortcut to `find`, which may miss. */
  recent(address: number): object | undefined {
    const index = cacheIndex(address);
    return this.cachedAddresses[index] === address ? this.cached[index] : undefined;
  }

  find(address: number): object | undefined {
    const holder = this.entry(address)?.deref();
    const wrapper = holder instanceof Cohort ? holder.members[holder.addresses.indexOf(address)] : holder;
    if (wrapper !== undefined) this.cache(address, wrapper);
    return wrapper;
  }

  dropCache(): void {
    this.filling = undefined;
    this.cachedAddresses.fill(0);
    this.cached.fill(undefined);
  }

  /** How many cohorts and lone wrappers have not been found dead. */
  get count(): number {
    return this.watched.size;
  }

  /** For just after a collection, since finalizers wait for the event loop. */
  sweep(isMemoryShort: boolean): void {
    for (const [addresses, reference] of this.watched) {
      const holder = reference.deref();
      if (holder === undefined) this.letGo(addresses);
      else if (isMemoryShort && holder instanceof Cohort) this.breakUp(holder);
    }
  }

  /** It has a member that lives long. */
  private breakUp(cohort: Cohort): void {
    this.watched.delete(cohort.addresses);
    const addresses = cohort.addresses.splice(0);
    for (const [index, member] of cohort.members.splice(0).entries()) {
      member.cohort = undefined;
      this.addAlone(addresses[index], member);
    }
    if (this.filling === cohort) this.filling = undefined;
  }
}

function indexInPage(address: number): number {
  return (address & ((1 << PAGE_BITS) - 1)) >> RECORD_BITS;
}

function cacheIndex(address: number): number {
  return Math.imul(address, 0x9e3779b1) >>> (32 - CACHE_BITS);
}
