/** The cache folder. An entry holds one value under its name, and is valid only for the key that it was made from. */
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { threadId } from "node:worker_threads";
import { crc32 } from "node:zlib";

const CHECKSUM_BYTES = 4;

let folder: string | undefined;

/** Two names may share a file, and then evict each other. */
function fileOf(name: string): string {
  folder ??= resolve(
    process.env.GOSCHED_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gosched"),
  );
  return join(folder, crc32(name).toString(16));
}

/** The key is stored whole. Comparing it is exact, and quicker than loading node:crypto for a digest. */
function headerOf(name: string, key: string): Buffer {
  return Buffer.from(`${name.length} ${key.length} ${name}${key}`);
}

export function readEntry(name: string, key: string): Buffer | undefined {
  try {
    const entry = readFileSync(fileOf(name));
    const header = headerOf(name, key);
    const value = entry.subarray(header.length, -CHECKSUM_BYTES);
    const isSound = entry.readUInt32LE(entry.length - CHECKSUM_BYTES) === crc32(value);
    return isSound && header.equals(entry.subarray(0, header.length)) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function writeEntry(name: string, key: string, value: Buffer): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(value));
  try {
    const file = fileOf(name);
    // Renaming is atomic, so another process never reads half an entry.
    const draft = `${file}.${process.pid}.${threadId}`;
    mkdirSync(folder as string, { recursive: true, mode: 0o700 });
    writeFileSync(draft, Buffer.concat([headerOf(name, key), value, checksum]));
    renameSync(draft, file);
  } catch {
    // A read-only disk only makes the next start slower.
  }
}
