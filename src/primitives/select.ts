/** `select` and `trySelect`. A channel that is plainly ready is served at once, under its own lock alone. */
import { Use } from "../abi.ts";
import { badArgument } from "../arguments.ts";
import { perform } from "../execution/promises.ts";
import { freeRecord, newRecord } from "../execution/records.ts";
import { suspendFor } from "../execution/running.ts";
import { freeSelection } from "../execution/selection.ts";
import { giveTwin } from "../execution/twins.ts";
import { Contact, contact } from "../linker/contact.ts";
import { hearOfEnds } from "../linker/holds.ts";
import { onMain, words } from "../memory/arena.ts";
import { Channel, Kind } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { reserveStack } from "../stack.ts";
import { hasNoIdentity } from "../values/slots.ts";
import { Chan, SendCase, takeNow, takenValue } from "./channel.ts";
import { looksReceivable, looksSendable } from "./channel-record.ts";
import {
  type Cases,
  checkedEvent,
  defineSelecting,
  type Selected,
  Selection,
  selectingAnywhere,
} from "./select-wait.ts";
import { TimeCase } from "./time.ts";

const enum Look {
  Blocked,
  /** A value can pass. */
  Flowing,
  /** Ready in some other way, or in need of more than a look. */
  Other,
}

function look(key: string, source: unknown): Look {
  if (source instanceof Chan) return looksReceivable(source.address) ? Look.Flowing : lookIfClosed(source);
  if (source instanceof SendCase) {
    // A value that cannot be copied must fail the select, whichever case would have won.
    if (!hasNoIdentity(source.value)) return Look.Other;
    return lookIfClosed(source.channel) || (looksSendable(source.channel.address) ? Look.Flowing : Look.Blocked);
  }
  if (source == null) return Look.Blocked;
  const isReady = source instanceof TimeCase ? source.deadline <= now() : checkedEvent(key, source).looksReady();
  return isReady ? Look.Other : Look.Blocked;
}

function lookIfClosed(channel: Chan): Look {
  return words[channel.address + Channel.Closed] === 0 ? Look.Blocked : Look.Other;
}

/** Picks evenly among the flowing cases, unless some other deserves its chance too. It may miss a ready case. */
function selectAtOnce(cases: Cases): Selected | undefined {
  let flowing = 0;
  let chosenKey = "";
  let chosen: unknown;
  for (const key in cases) {
    const source = cases[key];
    const state = look(key, source);
    if (state === Look.Other) return undefined;
    if (state === Look.Blocked || (++flowing > 1 && Math.random() * flowing >= 1)) continue;
    chosenKey = key;
    chosen = source;
  }
  if (chosen instanceof Chan) {
    return takeNow(chosen.address) ? { key: chosenKey, ok: true, value: takenValue() } : undefined;
  }
  const hasSent = chosen instanceof SendCase && chosen.channel.trySend(chosen.value);
  return hasSent ? { key: chosenKey, ok: true, value: undefined } : undefined;
}

function checked(cases: Cases): Cases {
  if (typeof cases !== "object" || cases === null) throw badArgument("select() takes an object of cases", cases);
  return cases;
}

const selectingHere = defineSelecting("select", (selected) => selected);

export function select(cases: Cases): Promise<Selected> {
  return perform(selectingHere, () => new Selection(checked(cases)));
}

function waitFor(cases: Cases): unknown {
  const selection = new Selection(cases);
  return suspendFor(selection.isMobile ? selectingAnywhere : selectingHere, selection);
}

giveTwin(select, (use: Use, _self: unknown, cases: Cases): unknown => {
  if (use !== Use.Awaited) return select(cases);
  checked(cases);
  return (contact.level === Contact.None && selectAtOnce(cases)) || waitFor(cases);
});

function selectIfReady(selection: Selection): Selected | undefined {
  const g = newRecord(Kind.Started);
  try {
    if (selection.begin(g, false)) return selection.finish(g);
    freeSelection(selection.block);
    return undefined;
  } finally {
    freeRecord(g);
  }
}

export function trySelect(cases: Cases): Selected | undefined {
  reserveStack();
  // A loop that polls a task keeps main's event loop from turning.
  if (onMain) hearOfEnds();
  return selectAtOnce(checked(cases)) ?? selectIfReady(new Selection(cases));
}
