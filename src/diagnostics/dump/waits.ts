/**
 * What a parked record waits on, read with no lock. `G.Link` may be stale, so each guess is checked against the record
 * that it points to, which never changes its type.
 */
import { Arm, Header, IN_SELECT } from "../../execution/selection.ts";
import { floats, words } from "../../memory/arena.ts";
import { load } from "../../memory/atomics.ts";
import { Channel, Counted, G, HandleKind, NOT_A_CASE, Root, Wait } from "../../memory/layout.ts";
import { holderOfLock } from "../../primitives/sync/mutex-record.ts";
import { now } from "../../scheduler/clock.ts";
import { Claim, recordOf } from "../../scheduler/wait-list.ts";
import { counted, duration, listed, numberOf } from "./wording.ts";

export interface Waiting {
  text: string;
  /** The records whose lists it is on, and whether it holds a reference to each, as a select does. */
  records: number[];
  isSelect?: boolean;
  hasTimer?: boolean;
  /** The goroutine whose result it waits for. */
  child?: number;
  holder?: { g: number; site: number };
}

const MAX_CASES_SHOWN = 6;

/** Records that only a holder of a reference can wake anyone from. */
const PASSIVE: Partial<Record<HandleKind, string>> = {
  [HandleKind.Channel]: "channel",
  [HandleKind.Mutex]: "Mutex",
  [HandleKind.RWMutex]: "RWMutex",
  [HandleKind.WaitGroup]: "WaitGroup",
  [HandleKind.Semaphore]: "Semaphore",
  [HandleKind.Cond]: "Cond",
};

const OTHERS: Partial<Record<HandleKind, string>> = {
  [HandleKind.Task]: "task",
  [HandleKind.Signal]: "AbortSignal",
  [HandleKind.Ticker]: "ticker",
  [HandleKind.Once]: "Once",
  [HandleKind.Group]: "group",
};

function kindOf(record: number): HandleKind {
  return words[record + Counted.Kind];
}

export function isPassive(record: number): boolean {
  return kindOf(record) in PASSIVE;
}

function describeList(list: number): string {
  const record = recordOf(list);
  const kind = kindOf(record);
  const name = `${PASSIVE[kind] ?? OTHERS[kind] ?? "record"} ${numberOf(record)}`;
  const capacity = words[record + Channel.Capacity];
  if (kind === HandleKind.Semaphore) return `${name} (${counted(capacity, "permit")} in all)`;
  if (kind === HandleKind.Group) return `the ${words[record + Channel.Length]} still running in ${name}`;
  if (kind !== HandleKind.Channel) return name;
  const buffer = capacity === 0 ? "unbuffered" : `${words[record + Channel.Length]} of ${capacity} buffered`;
  return `${list === record + Channel.Senders ? "a receiver" : "a sender"} on ${name} (${buffer})`;
}

function readSelect(g: number): Waiting | undefined {
  const isOpen = (): boolean => [Claim.Open, Claim.OpenToWakers].includes(load(g + G.Claim));
  const block = words[g + G.Case];
  if (!isOpen() || words[block + Arm.Block] !== block) return undefined;
  const lists: number[] = [];
  for (let arm = block + Arm.Size; arm < words[block + Header.End]; arm += Arm.Size) {
    if (words[arm + Arm.Block] !== block) return undefined;
    if (words[arm + Arm.List] !== 0) lists.push(words[arm + Arm.List]);
  }
  const hasTimer = words[block + Header.Timer] !== 0;
  const cases = [listed(lists, MAX_CASES_SHOWN, describeList), hasTimer ? "a timer" : ""].filter(Boolean).join(", ");
  const text = cases === "" ? "has no cases" : `waits for one of: ${cases}`;
  const isUnchanged = isOpen() && words[g + G.Case] === block;
  return isUnchanged ? { text, records: lists.map(recordOf), isSelect: true, hasTimer } : undefined;
}

function describeNode(node: number, list: number): Waiting {
  if (list < 0) return { text: "waits on a channel or a lock that has been garbage-collected", records: [] };
  if (list === Root.TimerHeap) {
    const left = floats[(node + Wait.Value) >> 1] - now();
    return { text: left > 0 ? `wakes in ${duration(left)}` : "is overdue", records: [], hasTimer: true };
  }
  const record = recordOf(list);
  const isLock = kindOf(record) === HandleKind.Mutex || kindOf(record) === HandleKind.RWMutex;
  return {
    text: `waits for ${describeList(list)}`,
    records: [record],
    holder: isLock ? holderOfLock(record) : undefined,
  };
}

function readNode(g: number, node: number): Waiting | undefined {
  const list = load(node + Wait.List);
  if (list === 0 || words[node + Wait.Owner] !== g || words[node + Wait.Case] !== NOT_A_CASE) return undefined;
  const waiting = describeNode(node, list);
  return load(node + Wait.List) === list ? waiting : undefined;
}

export function waitingForChild(child: number): Waiting {
  return { text: `waits for goroutine ${numberOf(child)}`, records: [], child };
}

/** @returns Nothing if it waits for something on its own thread, or has just been woken. */
export function readWait(g: number): Waiting | undefined {
  const link = load(g + G.Link);
  if (link >= 0) return undefined;
  if (link === IN_SELECT) return readSelect(g);
  if ((link & 1) === 0) return readNode(g, -link);
  return load(~link + G.ReportTo) === -g ? waitingForChild(~link) : undefined;
}
