// Reads a preset from its source.

import { posix } from "node:path";
import { invalidFile, withoutEmpty } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { projectFileName } from "../../manifest/names.js";
import { presetDigest } from "../../manifest/presets.js";
import { parseProjectFile } from "../../manifest/project-file.js";
import type { PresetPin } from "../../manifest/schemas/lockfile.js";
import type { PresetSettings } from "../../manifest/schemas/project.js";
import { SkillpmError } from "../../platform/errors.js";
import { userOf } from "../../platform/secrets.js";
import type { Source } from "../sources/source.js";
import { textIn } from "../sources/tree-index.js";

/** The pin of the preset in this folder of an open source. `ignored` names its settings that would be grants. */
export async function readPreset(
  source: Source,
  asked: string,
  name: string,
): Promise<{ pin: PresetPin; ignored: string[] }> {
  const folder = source.listing ? onlyEntryOf(source.listing, name) : asked;
  const index = await source.index([folder]);
  const read = async (path: string) =>
    posix.isAbsolute(path)
      ? undefined
      : textIn(index, `${folder}/${path}`, `${path} of the preset ${name}`, limits.manifestBytes);

  const text = await read(projectFileName);
  if (text === undefined)
    throw new SkillpmError(
      "invalid-source",
      `${name} has no ${projectFileName}${folder === "." ? "" : ` in ${folder}`}, so it is no preset.`,
      `Name the folder that holds that file, as in owner/repo/presets/web. To install packages from it, leave it out of "extends".`,
    );
  const all = parseProjectFile(text, `${projectFileName} of the preset ${name}`).settings;
  const { agents, catalogs, packages, policy } = all;
  const given = { extends: all.extends, agents, catalogs, packages, policy };
  const settings: PresetSettings = withoutEmpty(given);
  // Every project's lockfile would hold it.
  if (policy?.sources?.some((glob) => userOf(glob)?.includes(":")))
    throw invalidFile(`The preset ${name}`, " has a password in policy.sources", "Remove it.");

  const keys = new Map<string, string>();
  for (const path of policy?.signers?.flatMap((rule) => rule.publicKey ?? rule.certificateRoot ?? []) ?? []) {
    const blocks = publicBlocksIn((await read(path)) ?? "");
    if (blocks === "")
      throw invalidFile(
        `The preset ${name}`,
        ` names ${path} in a signer rule, but has no such file with a public key or a certificate`,
        `The path is relative to its ${projectFileName}, and must stay inside its source.`,
      );
    keys.set(path, blocks);
  }
  const content = { settings, ...(keys.size > 0 && { keys: Object.fromEntries(keys) }) };
  const { approvals, providers, consumers } = all;
  return {
    pin: { source: source.pinAt(folder), digest: presetDigest(content), ...content },
    ignored: Object.keys(withoutEmpty({ approvals, providers, consumers })),
  };
}

/** A site's address cannot name a folder, so its index must leave no choice. */
function onlyEntryOf([first, ...others]: readonly { name: string }[], name: string): string {
  if (first && others.length === 0) return first.name;
  throw new SkillpmError(
    "invalid-source",
    `The index of ${name} does not have exactly one entry, so it is no preset.`,
    `Give the preset an index of its own, whose one entry holds its ${projectFileName}.`,
  );
}

/** These go into the lockfile, so a private key that shares their file must stay behind. */
function publicBlocksIn(text: string): string {
  const blocks = text.match(/-----BEGIN (PUBLIC KEY|CERTIFICATE)-----[\w\s+/=]*-----END \1-----/g);
  return blocks?.join("\n").replaceAll("\r", "") ?? "";
}
