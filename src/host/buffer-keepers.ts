/**
 * The keeper holds what only a message port can carry, and hands it to whichever thread asks. It is the monitor, which
 * runs no user code and so always answers promptly. Until there are threads, main keeps things itself.
 */
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { free } from "../memory/allocator.ts";
import { MONITOR_THREAD, onMain, thisThread, threadData } from "../memory/arena.ts";
import { add, load, notify, wait } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { wakeThread } from "../scheduler/threads.ts";
import { KeptField, useKeeper } from "../values/kept.ts";

const enum Topic {
  Connect,
  Deposit,
  Request,
  Retire,
}

type Message = [topic: Topic, address: number, object?: object];

/** On the keeper. A buffer that has moved on leaves its address here, with no object, until it is retired. */
const kept = new Map<number, object | undefined>();
const clients = new Set<MessagePort>();
/** Messages that have overtaken the deposit that they are about, on another port. */
let early: [MessagePort, Message][] = [];

const ownPort = (threadData as { keeperPort?: MessagePort } | undefined)?.keeperPort;
/** On any other thread. */
let line: MessagePort | undefined = thisThread === MONITOR_THREAD ? undefined : ownPort;
/** On main: the other end of its line, until the monitor starts. */
let monitorsEnd: MessagePort;

function transferList(object: object | undefined): ArrayBuffer[] {
  // Under a test runner, the class may be another realm's.
  return Object.prototype.toString.call(object) === "[object ArrayBuffer]" ? [object as ArrayBuffer] : [];
}

function send(port: MessagePort, message: Message, transfer: (ArrayBuffer | MessagePort)[] = []): void {
  port.postMessage(message, transfer);
  add(Root.KeeperMail, 1);
  wakeThread(MONITOR_THREAD);
}

function withdraw(address: number): object | undefined {
  const object = kept.get(address);
  if (transferList(object).length > 0) kept.set(address, undefined);
  return object;
}

function forget(address: number): void {
  kept.delete(address);
  free(address, KeptField.Size);
}

function connect(port: MessagePort): void {
  clients.add(port.once("close", () => clients.delete(port)));
}

function serve(port: MessagePort, message: Message): void {
  const [topic, address, object] = message;
  if (topic === Topic.Connect) connect(object as MessagePort);
  else if (topic === Topic.Deposit) kept.set(address, object);
  else if (!kept.has(address)) early.push([port, message]);
  else if (topic === Topic.Retire) forget(address);
  else {
    const found = withdraw(address);
    port.postMessage(found, transferList(found));
    add(address + KeptField.Replies, 1);
    notify(address + KeptField.Replies);
  }
}

function request(port: MessagePort, address: number): object | undefined {
  send(port, [Topic.Request, address]);
  for (;;) {
    const replies = load(address + KeptField.Replies);
    const reply = receiveMessageOnPort(port);
    if (reply !== undefined) return reply.message;
    wait(address + KeptField.Replies, replies);
  }
}

function cloneOrMove(object: object | undefined): object | undefined {
  return structuredClone(object, { transfer: transferList(object) });
}

/** Main's messages wait in its line until the monitor has the other end. */
function handOver(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  monitorsEnd = port2;
  for (const [address, object] of kept) send(port1, [Topic.Deposit, address, object], transferList(object));
  kept.clear();
  return port1;
}

/** A new thread's line to the keeper; or for the monitor, its line from main. */
export function keeperPortFor(thread: number): MessagePort {
  if (onMain) line ??= handOver();
  if (thread === MONITOR_THREAD) return monitorsEnd;
  const { port1, port2 } = new MessageChannel();
  if (line === undefined) connect(port1);
  else send(line, [Topic.Connect, 0, port1], [port1]);
  return port2;
}

/** @returns A function that the monitor calls on each pass. */
export function keepBuffersOnMonitor(): () => void {
  connect(ownPort as MessagePort);
  let served = 0;
  return () => {
    const mail = load(Root.KeeperMail);
    if (mail === served) return;
    served = mail;
    for (const port of clients) {
      for (let next = receiveMessageOnPort(port); next !== undefined; next = receiveMessageOnPort(port))
        serve(port, next.message);
    }
    const waiting = early;
    early = [];
    for (const [port, message] of waiting) serve(port, message);
  };
}

useKeeper({
  deposit(address, object) {
    if (line === undefined) kept.set(address, cloneOrMove(object));
    else send(line, [Topic.Deposit, address, object], transferList(object));
  },
  fetch: (address) => (line === undefined ? cloneOrMove(withdraw(address)) : request(line, address)),
  retire: (address) => (line === undefined ? forget(address) : send(line, [Topic.Retire, address])),
});
