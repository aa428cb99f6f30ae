/**
 * A select in shared memory, so that any thread can resume it or call it off. Its block is a header and one arm per
 * case. `G.Case` names the header while it waits, and then the arm that won; both lead back to the block.
 */
import { allocate, free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { compareAndSet, store } from "../memory/atomics.ts";
import { Channel, G, MASK_SHIFT, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { stopTimer } from "../scheduler/timers.ts";
import { Claim, delist, freeWait, recordOf } from "../scheduler/wait-list.ts";
import { release } from "../values/handles.ts";
import { clearSlot } from "../values/slots.ts";

export const enum Header {
  /** Held while its timer is being started, when a channel or a canceller may have woken it already. */
  Lock = 0,
  /** The address after its last arm. */
  End = 1,
  /** A wait node for the earliest deadline, or 0. */
  Timer = 2,
}

export const enum Arm {
  Node = 0,
  /** Where its node waits, or 0 for a deadline alone. The arm holds a reference to that record. */
  List = 1,
  /** A payload that names its key, and is never freed. 0 if the select is pinned. */
  Key = 2,
  /** The header has this field too. */
  Block = 3,
  Size = 4,
}

/** In `G.Link`. */
export const IN_SELECT = -2;

/** The caller fills in every arm. */
export function newSelection(arms: number): number {
  const block = allocate((arms + 1) * Arm.Size);
  words[block + Header.Lock] = 0;
  words[block + Header.End] = block + (arms + 1) * Arm.Size;
  words[block + Header.Timer] = 0;
  words[block + Arm.Block] = block;
  return block;
}

/** Lets wakers claim `g`. The caller holds the lock of every record that it waits on. */
export function openClaim(g: number, block: number): void {
  words[g + G.Case] = block;
  words[g + G.Link] = IN_SELECT;
  store(g + G.Claim, words[g + G.Operation] >> MASK_SHIFT === 0 ? Claim.Open : Claim.OpenToWakers);
}

/** Takes the nodes off their lists. Taking a lock also waits out any waker that is still looking at our node. */
export function withdrawArms(block: number, winner: number): void {
  const timer = words[block + Header.Timer];
  if (timer !== 0) {
    lock(block + Header.Lock);
    stopTimer(timer, words[timer + Wait.Owner]);
    freeWait(timer);
    words[block + Header.Timer] = 0;
    words[block + Header.Lock] = 0;
  }
  for (let arm = block + Arm.Size; arm < words[block + Header.End]; arm += Arm.Size) {
    const list = words[arm + Arm.List];
    if (list === 0 || (arm === winner && timer === 0)) continue;
    const node = words[arm + Arm.Node];
    lock(recordOf(list) + Channel.Lock);
    if (words[node + Wait.List] !== 0) delist(node);
    unlock(recordOf(list) + Channel.Lock);
  }
}

/** No node may be on a list. */
export function freeSelection(block: number): void {
  const end = words[block + Header.End];
  for (let arm = block + Arm.Size; arm < end; arm += Arm.Size) {
    if (words[arm + Arm.List] === 0) continue;
    clearSlot(words[arm + Arm.Node] + Wait.Value);
    freeWait(words[arm + Arm.Node]);
    release(recordOf(words[arm + Arm.List]));
  }
  free(block, end - block);
}

/** Races the wakers like one of them. @returns Whether the caller now owns `g`. */
export function callOffSelection(g: number): boolean {
  if (!compareAndSet(g + G.Claim, Claim.Open, Claim.Taken)) return false;
  const block = words[g + G.Case];
  withdrawArms(block, 0);
  freeSelection(block);
  return true;
}
