// The agents run in a network namespace that has nothing but loopback. The scripted model must be in it too, so the
// whole test run is started there.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { networkInterfaces } from "node:os";

// A user's PATH often lacks the folders that `ip` is in.
const raiseLoopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

/** Runs a command with no network, and returns its exit code. */
export function runOffline(words) {
  // Only root can make the namespace directly. Anyone else becomes root of a user namespace first.
  const ways = [["--net"], ["--net", "--map-root-user"]].map((flags) => [...flags, ...raiseLoopback]);
  const failures = [];
  for (const way of ways) {
    const { status, stderr, error } = spawnSync("unshare", [...way, "true"], { encoding: "utf8" });
    if (status === 0) return spawnSync("unshare", [...way, ...words], { stdio: "inherit" }).status ?? 1;
    failures.push(error?.message ?? stderr.trim());
  }
  throw new Error(
    `The agents are run only without a network, which needs unshare, ip, and either root or user namespaces.\n${failures.at(-1)}`,
  );
}

export function assertOffline() {
  const outside = Object.keys(networkInterfaces()).filter((name) => name !== "lo");
  const routes = fs.readFileSync("/proc/net/route", "utf8").trim().split("\n").slice(1);
  if (outside.length > 0 || routes.length > 0)
    throw new Error("This process has a network, so it starts no agent. Use `npm run test:agents`.");
}
