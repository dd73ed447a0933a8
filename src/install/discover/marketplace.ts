import { posix } from "node:path";
import { checkForeign } from "../../manifest/documents.js";
import { entryFields, marketplaceFiles } from "../../manifest/extension/formats.js";
import { decodeText, isRecord, parseJson } from "../../manifest/json.js";
import { textOf } from "../../manifest/skill-file.js";
import { assertDefined } from "../../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { integrityOfHex } from "../../platform/hash.js";
import { holdsSecret, passesSecret } from "../../platform/secrets.js";
import { homeOf } from "../resolve/constraints.js";
import type { Source } from "../sources/source.js";
import { isLocal, isOnThisMachine, specOfRequest } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { joinPaths } from "../sources/spec/type.js";
import type { TreeIndex } from "../sources/tree-index.js";
import { extensionOffer, readFollowing } from "./discovered.js";
import type { Offer } from "./skills.js";

/** Reads the entries of the marketplaces in one folder. A bad entry gets a `problem`, and the rest stay usable. */
export async function readMarketplaces(source: Source, index: TreeIndex, base: string): Promise<Offer[]> {
  const files = marketplaceFiles.map(({ path, format }) => ({ file: posix.join(base, path), format }));
  const texts = await readFollowing(
    index,
    files.map(({ file }) => file),
  );
  const offers = new Map<string, Offer>();
  for (const { file, format } of files) {
    const bytes = texts.get(file);
    if (!bytes) continue;
    const { name, plugins, metadata } = checkForeign(
      "marketplace",
      parseJson(decodeText(bytes, file), file),
      file,
    );
    for (const [at, plugin] of plugins.entries()) {
      const fields = isRecord(plugin) ? plugin : {};
      const offer: Offer = {
        ...extensionOffer(textOf(fields.name) ?? `entry-${at + 1}`, base, fields),
        marketplace: base,
        marketplaceName: textOf(name),
      };
      if (offers.has(offer.name)) continue;
      const defining = Object.fromEntries(
        entryFields.flatMap((field) => (fields[field] === undefined ? [] : [[field, fields[field]]])),
      );
      if (Object.keys(defining).length > 0) offer.entry = { format, fields: defining };
      try {
        if ([fields.mcpServers, fields.hooks].some((value) => holdsSecret(value) || passesSecret(value)))
          throw refusal("its entry has a secret written out, which the lockfile would repeat");
        Object.assign(offer, locateEntry(fields.source, base, metadata?.pluginRoot, source.spec));
        if (offer.remote) offer.remote = await atOwnRevision(offer.remote, source, index);
        else if ("problem" in (await index.follow(offer.path))) throw refusal(`${offer.path} is not there`);
        else if (index.tree.entries.get(offer.path) === "submodule")
          throw refusal(`${offer.path} is not fetched`);
        // The pin of an entry that leaves its marketplace's folder must say which marketplace led there.
        else if (base !== "." && !`${offer.path}/`.startsWith(`${base}/`))
          offer.remote = { ...source.spec, path: offer.path };
      } catch (error) {
        rethrowUnlessUserError(error);
        offer.problem = `${file} (${offer.name}): ${error.message.replace(/\.$/, "")}`;
      }
      offers.set(offer.name, offer);
    }
  }
  return [...offers.values()];
}

/**
 * An entry that names the marketplace's own repository is read at the revision that the user asked for, and through
 * their address. The entry's own ref counts if they asked for none, or if their revision lacks the entry's folder.
 */
async function atOwnRevision(remote: SourceSpec, source: Source, index: TreeIndex): Promise<SourceSpec> {
  const pinned = source.pinAt(".");
  const isOwn =
    remote.type === "git" && homeOf(remote.url).toLowerCase() === homeOf(pinned.url).toLowerCase();
  if (!isOwn || pinned.type !== "git" || remote.refAndPath !== undefined) return remote;
  const asked = pinned.ref ?? (source.spec.ref && pinned.commit);
  if (asked === undefined || "problem" in (await index.follow(remote.path ?? "."))) return remote;
  return {
    ...remote,
    source: source.spec.source,
    url: pinned.url,
    secretUrl: source.spec.secretUrl,
    ref: asked,
  };
}

function refusal(message: string): SkillpmError {
  return new SkillpmError("invalid-source", message, "");
}

function locateEntry(
  written: unknown,
  base: string,
  pluginRoot: string | undefined,
  home: SourceSpec,
): Pick<Offer, "path" | "remote"> {
  const local = (path: string) => ({
    path: assertDefined(joinPaths(base, path.startsWith(".") ? undefined : pluginRoot, path)),
  });
  if (typeof written === "string") return local(written);
  const {
    source: kind,
    repo,
    url,
    path,
    ref,
    sha,
    package: name,
    version,
    registry,
    sha256: hash,
  } = checkForeign("marketplaceSource", written, "its source");
  if (kind === "command") throw refusal("its source is a command, and skillpm runs none to get a package");
  if (kind === "local" || (kind === "url" && url?.startsWith(".")))
    return local(posix.join(".", url ?? ".", path ?? ".").replace(/^(?!\.)/, "./"));
  if (kind === "npm" && registry)
    throw refusal("it names a registry of its own; set that in .npmrc and install it with npm:");
  const address = { github: repo, url, "git-subdir": url, archive: url, npm: name && `npm:${name}` }[kind];
  if (typeof address !== "string") throw refusal(`its source "${kind}" is of an unknown kind, or incomplete`);
  const wanted = kind === "npm" ? version : (sha ?? ref);
  const spec = specOfRequest({
    source: address,
    ...(wanted ? { ref: wanted } : {}),
    ...(path ? { path } : {}),
  });
  if (isLocal(spec) || (isOnThisMachine(spec) && !isOnThisMachine(home)))
    throw refusal(`"${address}" is a local path, which it may not name`);
  if (kind === "archive" && spec.type !== "archive")
    throw refusal(`"${address}" is not an archive's address`);
  const integrity = hash && integrityOfHex("sha256", hash);
  return { path: spec.path ?? ".", remote: { ...spec, integrity, maybeSite: false } };
}
