import { setTimeout as sleep } from "node:timers/promises";
import gt from "semver/functions/gt.js";
import prerelease from "semver/functions/prerelease.js";
import valid from "semver/functions/valid.js";
import { digestOf } from "../manifest/digest.js";
import { formats } from "../manifest/formats.js";
import type { PackageJson, PublishIntent } from "../manifest/schemas/authoring.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { throwIfCancelled } from "../platform/context.js";
import { hasCode, messageOf, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { refused } from "./destination.js";
import { clearIntent, intentFile, readIntent, withIntentLock, writeIntent } from "./intent.js";
import type { PublishContext } from "./lookup.js";
import { askRegistry, compareRelease, type Packument, versionTaken } from "./lookup.js";
import type { Tarball } from "./tarball.js";
import { type Reply, upload } from "./upload.js";

export interface Release {
  packageJson: PackageJson;
  files: readonly LockedFile[];
  tarball: Tarball;
}

interface Publication {
  outcome: "published" | "already-published" | "dry-run";
  tag: string;
}

/**
 * The pauses before asking again about an upload whose reply was lost: the registry may still be storing it.
 */
const settleDelaysMs = [500, 1500, 3000];

/** Asks the registry first, and uploads only if it lacks this version. */
export function publishOnce(
  release: Release,
  context: PublishContext,
  dryRun: boolean,
): Promise<Publication> {
  const file = intentFile(context.destination.address, release.packageJson.name);
  const run = () => askThenSend(release, context, file, dryRun);
  return dryRun ? run() : withIntentLock(file, context, run);
}

async function askThenSend(
  { packageJson, files, tarball }: Release,
  context: PublishContext,
  file: string,
  dryRun: boolean,
): Promise<Publication> {
  const { destination } = context;
  const { name, version } = packageJson;
  const tag = destination.tag ?? "latest";
  const intent: PublishIntent = {
    intentVersion: formats.publishIntent.version,
    registry: destination.address,
    name,
    version,
    tag,
    digest: digestOf(files),
    integrity: tarball.integrity,
    time: new Date().toISOString(),
  };
  const isPublished = async (packument: Packument) => {
    const published = await compareRelease(packument, intent, context);
    if (published.state === "other") throw versionTaken(intent, files, published);
    if (published.state === "same" && packument["dist-tags"]?.[tag] !== version)
      context.warn("tag-unchanged", `The dist-tag ${tag} is not at ${version}; \`npm dist-tag\` moves it.`);
    return published.state === "same";
  };

  const earlier = readIntent(file);
  const packument = earlier ? await checkEarlierUpload(earlier, context) : await askRegistry(context);
  const lost = earlier && !packument.versions?.[earlier.version] ? earlier : undefined;
  if (earlier && !lost && !dryRun) clearIntent(file, context);
  if (await isPublished(packument)) return { outcome: "already-published", tag };
  if (destination.tag === undefined) refuseAsLatest(intent, packument);
  if (dryRun) return { outcome: "dry-run", tag };

  throwIfCancelled(context.signal);
  // From here on a crash leaves the intent on disk, whether or not a byte was sent.
  await writeIntent(file, { ...intent, time: new Date().toISOString() });
  context.progress("upload", `Uploading ${name}@${version} to ${destination.address}`);
  const reply = await upload({ packageJson, tarball, tag }, destination, context.signal);
  if (reply.outcome === "unknown") throw uncertain(intent, `: ${reply.reason}`);
  const isConflict = reply.outcome === "refused" && [403, 409].includes(reply.status);
  // The conflict may come from our own earlier upload of this version, which has arrived after all.
  const blocker = isConflict && lost?.version === version ? lost : undefined;
  if (blocker) await writeIntent(file, blocker);
  else clearIntent(file, context);
  if (reply.outcome === "accepted") return { outcome: "published", tag };
  if (isConflict) {
    const now = blocker
      ? await checkEarlierUpload(blocker, context)
      : await askRegistry(context).catch(() => packument);
    if (now.versions?.[version]) clearIntent(file, context);
    else if (blocker) throw uncertain(blocker, `. It is not listed, yet ${reply.reason} to a new upload`);
    if (await isPublished(now)) return { outcome: "already-published", tag };
  }
  throwIfCancelled(context.signal);
  throw refusal(intent, reply);
}

/**
 * Finds out what became of an earlier upload, and tells the user. It throws `publish-uncertain` if the
 * registry does not answer.
 */
async function checkEarlierUpload(earlier: PublishIntent, context: PublishContext): Promise<Packument> {
  try {
    let packument = await askRegistry(context);
    for (const delay of settleDelaysMs) {
      if (packument.versions?.[earlier.version]) break;
      await sleep(delay, undefined, { signal: context.signal });
      packument = await askRegistry(context);
    }
    const { state } = await compareRelease(packument, earlier, context);
    const fate = {
      same: "did arrive",
      absent: "is not in the registry",
      other: "is not what the registry has",
    }[state];
    context.warn(
      "earlier-upload",
      `The upload of ${earlier.name}@${earlier.version} at ${earlier.time} ${fate}.`,
    );
    return packument;
  } catch (error) {
    if (!(error instanceof SkillpmError) && !hasCode(error, "ABORT_ERR")) throw error;
    throw uncertain(earlier, `, and the registry could not be asked. ${messageOf(error).replace(/\.$/, "")}`);
  }
}

/**
 * Users who name no version get `latest`. As in npm, that tag does not move to an older version or a
 * prerelease unless the author asks for it.
 */
function refuseAsLatest({ name, version }: PublishIntent, packument: Packument): void {
  const latest = packument["dist-tags"]?.latest ?? "";
  const isOlder = valid(latest) !== null && prerelease(latest) === null && gt(latest, version);
  if (!isOlder && prerelease(version) === null) return;
  throw refused(
    `${name}@${version} is ${isOlder ? `older than the latest, ${latest}` : "a prerelease"}.`,
    "Give it a dist-tag with --tag, such as --tag next.",
  );
}

function uncertain({ name, version, registry }: PublishIntent, cause: string): SkillpmError {
  return new SkillpmError(
    "publish-uncertain",
    `${name}@${version} may or may not have reached ${registry}${cause}.`,
    `Run ${quotedCommand`publish`} again: it asks the registry and compares digests before it sends anything.`,
  );
}

function refusal({ name, version, registry }: PublishIntent, reply: Exclude<Reply, { outcome: "accepted" }>) {
  const message = `${name}@${version} was not published to ${registry}: ${reply.reason}.`;
  if (reply.outcome !== "refused")
    return new SkillpmError("source-unavailable", message, "Check the network and your proxy settings.");
  if (reply.wantsOtp) return refused(message, "Run it again with a one-time password in NPM_CONFIG_OTP.");
  if (reply.status < 400)
    return refused(message, "An upload follows no redirect. Give the registry's own address.");
  if (reply.status === 413) return refused(message, "Ship fewer files, or raise the registry's limit.");
  return refused(message, "Check the name, the version, and that your credentials in .npmrc may publish it.");
}
