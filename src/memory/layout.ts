/**
 * Every record in the arena, in words. Fields that different threads write sit on different cache lines
 * (16 words). A field marked "f64" is read through `floats`.
 */

export const MAX_PROCS = 256;
export const MAX_THREADS = 1024;
export const MAX_UNITS = 2 ** 20;
export const MAX_SITES = 2 ** 16;
export const HISTOGRAM_BUCKETS = 16;
export const RING_SIZE = 256;

/** Process-wide words, at fixed addresses. */
export const enum Root {
  /** Guards HeapTop and FreeLists. */
  HeapLock = 16,
  HeapTop = 17,
  /** One head per size class, and then one per length of free run. */
  FreeLists = 32,
  GlobalQueue = 64,
  ExpiredQueue = 80,
  /** `spinning Ms << 16 | idle Ps`, so that one load answers "must I wake someone?". Anyone, atomically. */
  Idleness = 96,
  /** How many things keep the process alive: undrained Ms, and the timer heap. Anyone, atomically. */
  Activity = 112,
  /** Ms that exist or are on their way; those of them not yet started; and not yet running. Anyone, atomically. */
  Machines = 113,
  MachinesToStart = 114,
  MachinesBooting = 115,
  /** One past the highest thread number ever used. Anyone, atomically. */
  MachinesEnd = 116,
  /** Ms that are waiting in the kernel, and so cost no CPU. The monitor. */
  MachinesBlocked = 118,
  /** Main, before any thread starts. Then whoever raises Procs keeps it above that. */
  MaxMachines = 119,
  /** Goroutines on a detour: all of them, and those that compute. Their Ms, atomically. */
  Detours = 120,
  SlowDetours = 121,
  /** Advances as each detour begins. Their Ms. */
  DetoursBegun = 117,
  /** How many may compute beyond Procs, and the Intrusion that Ms with pinned goroutines must bear. The monitor. */
  ExtraSlowDetours = 122,
  Intrusion = 123,
  /** Express goroutines, queued or on their detour, and the coarse time when the last slow one came. Anyone. */
  ExpressDetours = 125,
  SlowArrivedAt = 126,
  /** Set when a goroutine that waits for a detour is cancelled, and cleared by the monitor. */
  DetourCancelled = 127,
  /** Set by main during a shutdown. */
  Closing = 124,
  /** Read on every dispatch, so the rest of this line changes rarely. Guarded by ResizeLock. */
  Procs = 128,
  /** The most Ps there have been. A retired one can still be handed a `runnext`, so searches go this far. */
  MostProcs = 133,
  /** Coarse milliseconds. The monitor. */
  Clock = 129,
  /** Set until the monitor has booted, and while it has stopped ticking because every P is idle. The monitor. */
  MonitorResting = 136,
  /** Set by the monitor, cleared by the M that fires the timers. */
  TimersDue = 130,
  /** Advanced by main when it republishes module-level data. */
  LinkEpoch = 131,
  /** Advanced by whoever finds that shared memory has grown enough to be worth a collection. */
  CollectionEpoch = 132,
  /** 0, or while a trace is on, how many full chunks of events it keeps. Main. */
  TraceRoom = 134,
  /** Guards the other Timer fields. */
  TimerLock = 144,
  TimerHeap = 145,
  TimerCount = 146,
  TimerCapacity = 147,
  /** Guards the Publication field of every binding. */
  LinkLock = 160,
  /** KiB of shared memory taken since the last forced collection. Anyone, atomically. */
  Pressure = 162,
  /** A word that never changes, to nap on. */
  Still = 164,
  ResizeLock = 165,
  /** The newest `sendable` registration, which links to the older ones. Anyone, by compare-and-set. */
  Codecs = 166,
  /** Advances with each message to the keeper of buffers. Anyone, atomically. */
  KeeperMail = 167,
  /** While it is held, no channel is destroyed. */
  ChannelLifeLock = 176,
  /** How many of the user's AbortSignals may yet end a wait. Anyone, atomically. */
  LiveSignals = 177,
  /** Guards the table of sites, and the last index in use. */
  SiteLock = 178,
  Sites = 179,
  /** How many AsyncLocalStorages have crossed threads. Anyone, atomically. */
  Storages = 180,
  /** f64. Main, before any thread starts. */
  StartedAt = 190,
  /** Goroutines that start on a spare thread: those that block, and those that compute with no safepoints. */
  BlockingQueue = 192,
  SlowQueue = 208,
  /** Set once each, by main: when the process begins to exit, and to make the monitor terminate its Ms. */
  Exiting = 224,
  Terminating = 225,
  /** Ms that have booted, and neither halted nor ended. Those Ms, atomically. */
  MachinesRunning = 226,
  /** Ticket locks of two words, held while a line is written. */
  StdoutTurn = 240,
  StderrTurn = 242,
  /** Guards the queue of full chunks, how many events were dropped, f64, and the time of the last of those, f64. */
  TraceLock = 512,
  TraceOldest = 513,
  TraceNewest = 514,
  TraceChunks = 515,
  TraceDropped = 516,
  TraceLostUntil = 518,
  Processors = 1024,
}

/** A FIFO of G records. All fields are guarded by Lock. */
export const enum Queue {
  Lock = 0,
  Head = 1,
  Tail = 2,
  Length = 3,
}

/** A processor: the permit to run goroutines, and their queue. */
export const enum P {
  /** `owner << 17 | claimed << 16 | ring tail`. One word, so that a push proves ownership as it claims. */
  Control = 0,
  /** Owner and thieves, by compare-and-set. */
  Head = 16,
  /** Anyone, atomically. */
  RunNext = 32,
  /** Slices begun. The owner. */
  Tick = 33,
  /** Times it was taken from idle, which restarts the slice without a tick. The owner. */
  Tenures = 35,
  /** Set from the end of a slice by preemption until the next dispatch. The owner. */
  WasCut = 36,
  /** The last tick that ran expired work, and the coarse time when such work last began or ended. The owner. */
  ExpiredTick = 37,
  ExpiredAt = 38,
  /** Milliseconds that fresh work has had beyond expired work, up to one slice. The owner. */
  Debt = 39,
  /** f64 milliseconds for which it has run goroutines. The monitor. */
  BusyMs = 48,
  /** The owner, while it has claimed Control. */
  Ring = 256,
  Size = 512,
}

/** One per thread: main, the monitor and each M. */
export const enum Thread {
  /** Non-zero sends the thread to the scheduler at its next safepoint. The monitor and the thread. */
  Flag = 0,
  /** A ThreadState. The thread and its wakers, by compare-and-set. */
  State = 16,
  /** A stack of G records for this thread. Anyone pushes; the thread takes all. */
  Inbox = 17,
  /** The same, for mobile goroutines that were placed here. The monitor may take these back. */
  Arrivals = 19,
  /** Those that the thread has put in order, oldest first. Only it fills this; whoever empties it does so by exchange. */
  OrderedArrivals = 29,
  /** 0, WANTED, or the P that another M has granted. Both, atomically. */
  Want = 18,
  /** Whether it holds its event loop open as it sleeps, and the coarse time when it began. It and the monitor. */
  Lingering = 20,
  SleptAt = 21,
  /** How many `lockThread` calls it is in. The thread, atomically. */
  Locks = 22,
  /** How it was last found Stuck, at which Progress, and since which coarse time. The monitor. */
  Stuck = 23,
  StuckAt = 24,
  StuckSince = 25,
  /** The function of a package or of Node that it is in: its name's index in the table of sites, or 0. The thread. */
  Callee = 26,
  /** Keeps the monitor's rescue of Heir apart from the thread's return to the scheduler. */
  HeirLock = 27,
  /** A mobile goroutine that runs next. The thread; the monitor may empty it. */
  Heir = 28,
  /** Non-zero in a call that is expected to block. The thread; the monitor clears it if the call computes instead. */
  Dozing = 30,
  /** The rest, up to Residents, is written by the thread alone. Its id in the kernel, or 0. */
  KernelId = 96,
  /** Advances at each dispatch, answered flag and turn of its event loop. */
  Progress = 97,
  /** The goroutine that it is running, or 0. */
  Current = 98,
  /** One more than that goroutine's unit, until its first suspension; else 0. */
  Starting = 99,
  /** The Contact of the running code with packages and Node. */
  Contact = 102,
  /** Advances at each channel operation that needs no wait. */
  Transfers = 103,
  /** The biased lock that it is in, or 0. */
  Inside = 105,
  /** The coarse time at which its event loop last came round to the scheduler. */
  TurnedAt = 106,
  /** Non-zero once it has run code that can use its event loop. A drained loop may still hold unreferenced handles. */
  LoopUsed = 107,
  /** The Kind of the detour that it is on, or 0. */
  OnDetour = 101,
  /** Runnable goroutines that only it can run. */
  OwnExpired = 100,
  OwnFresh = 32,
  /** Non-zero while its event loop may have something to do. Main sets it too, at exit. */
  LoopBusy = 33,
  Spawned = 34,
  Finished = 35,
  Pinned = 36,
  /** The last `Root.CollectionEpoch` that it acted on. */
  CollectedEpoch = 37,
  /** f64 totals. */
  Steals = 38,
  Migrations = 40,
  Preemptions = 42,
  Handoffs = 44,
  BytesCopied = 46,
  /** Long-lived pinned goroutines: in all, then by a hash of their function. Anyone, atomically. */
  Residents = 48,
  ResidentsByCode = 64,
  /** Addresses of what outlives the thread, for the next one with this number: a slot, and two chains. The thread. */
  Scratch = 49,
  LastingShapes = 50,
  LastingKeys = 51,
  /** Two G-shaped records with which the thread queues for a P. */
  FreshTicket = 112,
  ExpiredTicket = 128,
  /** A TraceState, which guards the chunk of events that it is filling. */
  TraceState = 111,
  TraceChunk = 104,
  /** f64. */
  Dispatches = 108,
  /** The coarse time at which it began to run Current. */
  DispatchedAt = 110,
  /** The allocator's cache. It outlives the thread, for the next one with this number. */
  FreeBlocks = 144,
  /** Histograms of f64s: HISTOGRAM_BUCKETS counts, and then the sum in milliseconds. */
  RunnableTimes = 256,
  RunningTimes = 296,
  Size = 336,
}
export const RESIDENT_BUCKETS = 32;

/**
 * A goroutine, or anything else that waits in a queue. It has one owner at a time: the thread that runs it,
 * the queue that holds it, or the waker that took its wait node. Only the owner writes, except to Claim.
 */
export const enum G {
  /** The next record in a list. While it is parked: minus its wait node, or the complement of the child it awaits. */
  Link = 0,
  /** This and word 9 are in parts: see GHalf and GByte. */
  Parts = 1,
  /** The only thread that can resume it, or 0 if any can. */
  Home = 2,
  /** Its entry in that thread's listener table. */
  Listener = 3,
  /** A slot: what it is woken with. Until it starts, this and the next two words are two slots of arguments. */
  Value = 4,
  Outcome = 6,
  /** The operation that it waits on, and above MASK_SHIFT, how many `finally` blocks it is in. */
  Operation = 7,
  /** Wakers of a select race to set this. Until it starts, its context. For a ticket: whether it is queued. */
  Claim = 8,
  /** The select case that won. Until it starts, the shape of its arguments. Once preempted: 1 if it has never waited. */
  Case = 10,
  /** 0, or once it is cancelled, a payload with the reason or DEFAULT_REASON. Whoever holds its task, atomically. */
  Cancel = 11,
  /** Who gets the result: a listener on the report thread, or minus a parked goroutine, or nobody. */
  ReportTo = 12,
  /** The unit that it started in. 0 once it has ended. */
  Code = 13,
  /** Its block of spilled frames, or of more than two arguments. */
  Frames = 14,
  /** The coarse time of its last change of state, and that State. */
  Since = 15,
  Size = 16,
}

/** Indexes into `halves`, from twice the record's address. */
export const enum GHalf {
  /** The thread that last ran it. */
  LastThread = 18,
  /** Where it was started. */
  Site = 19,
  ReportThread = 3,
}

/** Indexes into `bytes`, from four times the record's address. */
export const enum GByte {
  Kind = 4,
  /** Whether an M has already chosen its thread and counted it there. */
  Placed = 5,
}

export const MASK_SHIFT = 8;
export const DEFAULT_REASON = 1;

export const enum Kind {
  Fresh,
  /** Not started either, but on a detour: its function is known to compute with no safepoints, or to block. */
  Slow,
  /** A slow one that has come by itself, and so goes ahead of any backlog. */
  Express,
  Blocker,
  /** From `go.blocking`. */
  Blocking,
  /** On a detour, though it has started: its function blocks, and it was preempted on its way to the call. */
  Resuming,
  Started,
  /** Stands in a run queue for an M that needs a P. */
  Ticket,
}

/** Relies on the order of `Kind`: those that have not started come first. */
export function hasStarted(kind: Kind): boolean {
  return kind >= Kind.Resuming;
}

/** Blocks that never change their type, so that a canceller may read one that has been freed. */
export const enum Pool {
  Goroutines,
  Waits,
}

export const enum Outcome {
  Value,
  Threw,
  Closed,
  Cancelled,
}

/** One wait of one G on a channel or a timer. Guarded by the lock of the queue that holds it. */
export const enum Wait {
  Next = 0,
  /** For a timer: its index in the heap. */
  Previous = 1,
  Owner = 2,
  /** Its arm of a select, or NOT_A_CASE. */
  Case = 3,
  /** A slot: the value to send. For a timer: its deadline, f64. */
  Value = 4,
  /** The list that holds it, or 0. */
  List = 6,
  Size = 8,
}
export const NOT_A_CASE = -1;

/** The head of every reference-counted record. */
export const enum Counted {
  References = 0,
  Kind = 1,
}

export const enum HandleKind {
  Channel,
  SharedBuffer,
  Publication,
  Task,
  Signal,
  Ticker,
  Mutex,
  RWMutex,
  WaitGroup,
  Semaphore,
  Once,
  Cond,
  Group,
  Job,
}

/** All fields after Capacity are guarded by Lock. A wait list is a head and a tail. */
export const enum Channel {
  Lock = 2,
  Capacity = 3,
  Length = 4,
  Oldest = 5,
  Closed = 6,
  /** The payload of the error that it was closed with, or 0. */
  Failure = 7,
  Receivers = 8,
  Senders = 10,
  /** From here on, each kind of record has fields of its own. */
  Own = 12,
  /** A channel's own: which thread has taken Lock how often in a row. */
  Streak = 13,
  /** Capacity slots. */
  Buffer = 14,
}

const THREADS: number = Root.Processors + MAX_PROCS * P.Size;
/** For each unit id, the payload that describes it. Main, before the id is used. */
export const UNIT_DIRECTORY: number = THREADS + (MAX_THREADS + 8) * Thread.Size;
/** For each unit id: above 0 if its goroutines start by computing opaquely, below if by blocking. Anyone. */
export const UNIT_HABITS: number = UNIT_DIRECTORY + MAX_UNITS;
/** For each unit id: how many times in a row one of its goroutines was wrongly taken for a resident. Anyone. */
export const UNIT_FALSE_ALARMS: number = UNIT_HABITS + MAX_UNITS;
/** A byte for each unit id: 1 once one of its goroutines has come back from a detour. Anyone. */
export const UNIT_RETURNS: number = UNIT_FALSE_ALARMS + MAX_UNITS;
/** For each site, the payload of its text. */
export const SITES: number = UNIT_RETURNS + MAX_UNITS / 4;
/** For each page: 1 if it holds G records, or minus the length of the free run that it ends. See `pages.ts`. */
export const PAGE_TABLE: number = SITES + MAX_SITES;
export const HEAP_START: number = 5 * 2 ** 20;

export function processorAt(index: number): number {
  return Root.Processors + index * P.Size;
}

export function threadRecord(thread: number): number {
  return THREADS + thread * Thread.Size;
}
