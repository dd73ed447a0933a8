// Git itself reads for as long as a server talks. This holds each of its conversations to a size and a time.

import { basename } from "node:path";
import { inMebibytes, limits } from "../../../manifest/limits.js";
import { type Context, throwIfCancelled } from "../../../platform/context.js";
import { SkillpmError, unlessRefused } from "../../../platform/errors.js";
import { removeTree } from "../../../platform/files.js";
import type { GitOptions, GitResult } from "../../../platform/git.js";
import { deadlineFactor, silenceMs } from "../../../platform/patience.js";
import { objectFiles } from "./folder.js";

/** A server may work for a long time on a large repository before it sends anything. */
const defaultSilenceSeconds = 120;
const lookEveryMs = 250;

const env = {
  // Git then reports all that a server says, other than objects, and so that can be counted.
  GIT_TRACE_PACKET: "2",
  GIT_TRACE_BARE: "1",
  // Some replies are read whole before any of that is reported. The largest file of a package must still fit.
  GIT_ALLOC_LIMIT: String(limits.packageBytes + 1024),
};

/** Runs `talk` with the options that watch it, and throws if the server goes over a limit. */
export async function withinLimits(
  { url, folder, context }: { url: string; folder: string; context: Context },
  talk: (options: GitOptions) => Promise<GitResult>,
): Promise<GitResult> {
  const stop = new AbortController();
  const tooLarge = (what: string, limit: number) =>
    new SkillpmError(
      "limit-exceeded",
      `${url} sends ${what} over the limit of ${inMebibytes(limit)}.`,
      "Check the address. If the repository is that large, clone it and install from the clone.",
    );
  const tooSlow = (what: string, limitMs: number) =>
    new SkillpmError(
      "source-unavailable",
      `Could not fetch ${url}: it ${what} ${limitMs / 1000} seconds.`,
      "Check the address and the network. SKILLPM_HTTP_TIMEOUT sets the seconds to wait.",
    );
  const patienceMs = silenceMs(defaultSilenceSeconds);
  const storedBytes = () => [...objectFiles(folder).values()].reduce((sum, size) => sum + size, 0);
  const [began, storedBefore] = [performance.now(), storedBytes()];
  let [lastHeard, stored, saidBytes] = [began, storedBefore, 0];

  const timer = setInterval(() => {
    const [now, storedNow] = [performance.now(), unlessRefused(storedBytes) ?? stored];
    if (storedNow !== stored) [lastHeard, stored] = [now, storedNow];
    if (stored - storedBefore > limits.archiveBytes) stop.abort(tooLarge("a download", limits.archiveBytes));
    if (now - began > patienceMs * deadlineFactor)
      stop.abort(tooSlow("did not finish within", patienceMs * deadlineFactor));
    // On a terminal, git may be silent because it is waiting for a password.
    if (now - lastHeard > patienceMs && !context.interactive)
      stop.abort(tooSlow("was silent for", patienceMs));
  }, lookEveryMs);
  function onOutput(bytes: number): void {
    lastHeard = performance.now();
    saidBytes += bytes;
    if (saidBytes > limits.indexBytes) stop.abort(tooLarge("refs and messages", limits.indexBytes));
  }

  try {
    const signal = AbortSignal.any([stop.signal, ...(context.signal ? [context.signal] : [])]);
    const result = await talk({ env, signal, onOutput });
    if (/attempting to allocate \d+ over limit/.test(result.failure ?? ""))
      throw tooLarge("a reply or a file", limits.packageBytes);
    return result;
  } catch (error) {
    // Git was ended in the middle of a download, and would never remove what it had begun.
    for (const file of objectFiles(folder).keys()) if (/^tmp_|\.temp$/.test(basename(file))) removeTree(file);
    throwIfCancelled(context.signal);
    throw stop.signal.reason ?? error;
  } finally {
    clearInterval(timer);
  }
}
