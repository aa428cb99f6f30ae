/**
 * Carrying SharedArrayBuffers between threads. Main and the monitor each keep every buffer that is in use: main
 * so that it never has to wait for one, and the monitor so that Ms never have to wait for main.
 */
import {
  BroadcastChannel,
  MessageChannel,
  type MessagePort,
  parentPort,
  receiveMessageOnPort,
  type Worker,
} from "node:worker_threads";
import { MONITOR_THREAD, onMain, runtimeId } from "../memory/arena.ts";
import { load, store, wait } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { wakeThread } from "../scheduler/threads.ts";
import { letGoIfRetired, useBufferTransport } from "../values/shared-buffers.ts";

const enum Topic {
  Deposit,
  Retire,
  Request,
  Reply,
}

type Message = [topic: Topic, address: number, buffer?: SharedArrayBuffer, token?: number];

const POLL_MS = 0.05;

const kept = new Map<number, SharedArrayBuffer>();
let channel: BroadcastChannel | undefined;
let monitor: Worker | undefined;
/** What main sent before there was a monitor. */
const backlog: Message[] = [];

function open(handle: (message: Message) => void): BroadcastChannel {
  channel = new BroadcastChannel(`gosched:${runtimeId}`);
  channel.onmessage = (event) => handle((event as MessageEvent).data);
  channel.unref();
  return channel;
}

function receive(port: BroadcastChannel | MessagePort): Message | undefined {
  return receiveMessageOnPort(port as MessagePort)?.message;
}

function drain(port: BroadcastChannel | MessagePort): void {
  for (let message = receive(port); message !== undefined; message = receive(port)) keep(message);
}

/** A retirement can overtake its deposit, so each of them checks. */
function keep([topic, address, buffer, token]: Message): void {
  if (topic === Topic.Deposit) kept.set(address, buffer as SharedArrayBuffer);
  if (topic === Topic.Request && !onMain) {
    drain(parentPort as MessagePort);
    channel?.postMessage([Topic.Reply, address, kept.get(address), token]);
  } else if (kept.has(address) && letGoIfRetired(address)) {
    kept.delete(address);
  }
}

function sendFromMain(message: Message): void {
  keep(structuredClone(message));
  if (monitor === undefined) backlog.push(message);
  else monitor.postMessage(message);
  wakeThread(MONITOR_THREAD);
}

function sendFromMachine(message: Message): void {
  // A broadcast reaches only those who already listen.
  while (load(Root.KeeperReady) === 0) wait(Root.Still, 0, 1);
  (channel ?? open(() => {})).postMessage(message);
  wakeThread(MONITOR_THREAD);
}

function fetchOnMain(address: number): SharedArrayBuffer {
  if (channel !== undefined) drain(channel);
  return structuredClone(kept.get(address) as SharedArrayBuffer);
}

function fetchOnMachine(address: number): SharedArrayBuffer {
  // An old reply could be for an earlier buffer at the same address.
  const token = Math.random();
  sendFromMachine([Topic.Request, address, undefined, token]);
  for (;;) {
    const message = receive(channel as BroadcastChannel);
    if (message === undefined) wait(Root.Still, 0, POLL_MS);
    else if (message[0] === Topic.Reply && message[3] === token) return message[2] as SharedArrayBuffer;
  }
}

/** Main listens before any goroutine exists, so it misses nothing. */
export function keepBuffersOnMain(startedMonitor: Worker): void {
  monitor = startedMonitor;
  open(keep);
  for (const message of backlog.splice(0)) monitor.postMessage(message);
}

/** @returns A function that the monitor calls on each pass. */
export function keepBuffersOnMonitor(): () => void {
  const opened = open(keep);
  store(Root.KeeperReady, 1);
  return () => {
    drain(parentPort as MessagePort);
    drain(opened);
  };
}

const send = onMain ? sendFromMain : sendFromMachine;

useBufferTransport({
  deposit: (address, buffer) => send([Topic.Deposit, address, buffer]),
  fetch: onMain ? fetchOnMain : fetchOnMachine,
  retire: (address) => send([Topic.Retire, address]),
});

/** A new thread's line to the keeper. */
export function keeperPortFor(_thread: number): MessagePort {
  return new MessageChannel().port2;
}
