/**
 * Go's default for GOMAXPROCS: the CPUs that the process may run on, capped by its own cgroup's quota.
 * `availableParallelism` is only the fallback: by Node version it ignores quotas, or rounds them down.
 */
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";

/** A quota limits throughput, not parallelism, so even a small one can use a second CPU in bursts. */
const FEWEST_UNDER_QUOTA = 2;

/** Gives "" for a file that cannot be read, which every caller takes as "no limit". */
type Read = (path: string) => string;

/** Expands a list such as `0-3,8`. */
function cpusIn(list = ""): number[] {
  const cpus: number[] = [];
  for (const [, first, last = first] of list.matchAll(/(\d+)(?:-(\d+))?/g)) {
    for (let cpu = Number(first); cpu <= Number(last); cpu++) cpus.push(cpu);
  }
  return cpus;
}

/** The mask can name CPUs that are not plugged in, as it does on many virtual machines. */
function allowedCpus(read: Read): number {
  const allowed = cpusIn(/^Cpus_allowed_list:(.*)/m.exec(read("/proc/self/status"))?.[1]);
  const online = new Set(cpusIn(read("/sys/devices/system/cpu/online")));
  return allowed.filter((cpu) => online.size === 0 || online.has(cpu)).length || availableParallelism();
}

function unescapeMountPath(path: string): string {
  return path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
}

/** A container often mounts only its own part of the hierarchy, so the mount's root is cut from the group's path. */
function folderOf(group: string, mountType: RegExp, read: Read): string | undefined {
  // That is how the kernel names a group outside the process's cgroup namespace.
  if (group.split("/").includes("..")) return undefined;
  // A later mount hides an earlier one at the same place.
  for (const line of read("/proc/self/mountinfo").split("\n").reverse()) {
    if (!mountType.test(line)) continue;
    const [root, mountPoint] = line.split(" ").slice(3, 5).map(unescapeMountPath);
    const prefix = root === "/" ? root : `${root}/`;
    if (`${group}/`.startsWith(prefix)) return `${mountPoint}/${group.slice(prefix.length)}`;
  }
  return undefined;
}

/** Where both versions are mounted, the controller belongs to version 1 if that lists it. */
function quotaAndPeriod(read: Read): string[] {
  const groups = read("/proc/self/cgroup");
  const v1 = /^\d+:(?:[^:\n]*,)?cpu(?:,[^:\n]*)?:(.*)/m.exec(groups)?.[1];
  const group = v1 ?? /^0::(.*)/m.exec(groups)?.[1];
  const folder = group && folderOf(group, v1 ? / - cgroup .*[ ,]cpu(,|$)/ : / - cgroup2 /, read);
  if (!folder) return [];
  if (v1) return [read(`${folder}/cpu.cfs_quota_us`), read(`${folder}/cpu.cfs_period_us`)];
  return read(`${folder}/cpu.max`).split(" ");
}

/** @param root The folder that holds `proc` and `sys`. */
export function defaultProcs(root = ""): number {
  const read: Read = (path) => {
    try {
      return readFileSync(root + path, "utf8");
    } catch {
      return "";
    }
  };
  const cpus = allowedCpus(read);
  if (cpus <= FEWEST_UNDER_QUOTA) return cpus;
  // No quota is written "max" or -1.
  const [quota, period] = quotaAndPeriod(read).map(Number);
  return quota > 0 && period > 0 ? Math.min(cpus, Math.max(FEWEST_UNDER_QUOTA, Math.ceil(quota / period))) : cpus;
}
