import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { test } from "node:test";
import { defaultProcs } from "../src/host/cpu-limit.ts";
import { makeProject } from "./support/process.js";

const PROC_MOUNT = "21 20 0:5 / /proc rw - proc proc rw\n";

function host(cpus) {
  return { "proc/self/status": `Name:\tnode\nCpus_allowed:\tff\nCpus_allowed_list:\t${cpus}\nMems_allowed_list:\t0\n` };
}

function v2(max, { group = "/", root = "/", mount = "/sys/fs/cgroup", folder = mount + group } = {}) {
  return {
    "proc/self/cgroup": `0::${group}\n`,
    "proc/self/mountinfo": `${PROC_MOUNT}30 20 0:26 ${root} ${mount} rw shared:4 - cgroup2 cgroup2 rw\n`,
    [`${folder}/cpu.max`]: `${max}\n`,
  };
}

/** As Docker sets it up, with version 2 mounted beside it, and `cpuset` there to be mistaken for `cpu`. */
function v1(quota, { root = "/docker/a", folder = "" } = {}) {
  return {
    "proc/self/cgroup": "5:cpuset:/other\n4:cpuacct,cpu:/docker/a\n0::/\n",
    "proc/self/mountinfo": `${PROC_MOUNT}31 20 0:27 ${root} /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpuacct,cpu
32 20 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
33 20 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n`,
    [`sys/fs/cgroup/cpu${folder}/cpu.cfs_quota_us`]: `${quota}\n`,
    [`sys/fs/cgroup/cpu${folder}/cpu.cfs_period_us`]: "50000\n",
  };
}

const FOUR = "400000 100000";
const PARENT_LIMIT = { "sys/fs/cgroup/pod/cpu.max": "300000 100000\n" };

for (const [title, files, expected] of [
  ["no cgroup leaves the affinity", host("0-3,8,10-11"), 7],
  ["CPUs that are offline do not count", { ...host("2-127"), "sys/devices/system/cpu/online": "0-5\n" }, 4],
  ["a v2 quota applies", v2(FOUR), 4],
  ["a fraction rounds up", v2("210000 100000"), 3],
  ["a quarter of a CPU on a large host gives two", v2("25000 100000"), 2],
  ["a quarter of a CPU on one CPU gives one", { ...v2("25000 100000"), ...host("5") }, 1],
  ["a quota above the affinity changes nothing", { ...v2(FOUR), ...host("0-2") }, 3],
  ['"max" is no limit', v2("max 100000"), 64],
  ["a nested group has its own quota", { ...v2(FOUR, { group: "/pod/a:b" }), ...PARENT_LIMIT }, 4],
  ["a parent's quota is ignored", { ...v2("max 100000", { group: "/pod/app" }), ...PARENT_LIMIT }, 64],
  ["a mount may start inside the hierarchy", v2(FOUR, { group: "/a/b", root: "/a", folder: "sys/fs/cgroup/b" }), 4],
  ["a mount of another group is not used", v2(FOUR, { group: "/ab", root: "/a", folder: "sys/fs/cgroup/b" }), 64],
  ["a group outside the namespace is not used", v2(FOUR, { group: "/../cgroup" }), 64],
  ["a mount point may hold a space", v2(FOUR, { mount: "/my\\040groups", folder: "my groups" }), 4],
  ["a missing cpu.max is no limit", v2(FOUR, { folder: "elsewhere" }), 64],
  ["a malformed cpu.max is no limit", v2("400000"), 64],
  ["a v1 quota applies", v1(250000), 5],
  ["a nested v1 group is found", v1(150000, { root: "/", folder: "/docker/a" }), 3],
  ["-1 is no limit", v1(-1), 64],
]) {
  test(`default Ps: ${title}`, () => assert.equal(defaultProcs(makeProject({ ...host("0-63"), ...files })), expected));
}

test("default Ps: without /proc, Node's count is used", () => {
  assert.equal(defaultProcs(makeProject({})), availableParallelism());
});
