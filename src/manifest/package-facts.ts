import { SkillpmError } from "../platform/errors.js";
import type { Tree } from "../platform/tree.js";
import { readHead } from "../platform/tree.js";
import type { Choices } from "./extension/choices.js";
import { readOwnManifest } from "./extension/manifests.js";
import type { Extension } from "./extension/read.js";
import { readExtension } from "./extension/read.js";
import { programOf } from "./extension/runtimes.js";
import { skillHeadBytes } from "./frontmatter.js";
import { withoutEmpty } from "./json.js";
import { limits } from "./limits.js";
import { signatureFileName, skillFileName } from "./names.js";
import { readPluginDependencies } from "./plugin-dependencies.js";
import type { Pin } from "./schemas/lockfile.js";
import type { Manifest } from "./schemas/manifest.js";
import type { SkillFile } from "./skill-file.js";
import { parseSkillFile } from "./skill-file.js";

/** What a package's own files say about it. Exactly one of `skill` and `extension` is set. */
export interface PackageFacts {
  skill?: SkillFile;
  extension?: Extension;
  manifest: Manifest | undefined;
  /** The other plugins that an extension needs. */
  plugins?: Record<string, string>;
  description: string | undefined;
  version: string | undefined;
  /** The bytes of its signature file. */
  signature: Buffer | undefined;
}

export function invalidSkill(message: string): SkillpmError {
  return new SkillpmError(
    "invalid-skill",
    `${message}.`,
    "Correct the skill at its source, or leave it out.",
  );
}

/** Reads a tree that is one package. `label` is its folder, as messages should name it. */
export async function readPackageFacts(
  tree: Tree,
  label: string,
  kind: Pin["kind"],
  choices: Choices,
): Promise<PackageFacts> {
  const signature = tree.entries.has(signatureFileName)
    ? await readHead(tree, signatureFileName, limits.signatureBytes + 1)
    : undefined;
  if (kind === "extension") {
    const extension = await readExtension(tree, label, choices);
    const { manifest } = extension;
    const plugins = await readPluginDependencies(tree, label, choices.entry);
    return {
      extension,
      manifest,
      plugins,
      description: manifest.description,
      version: manifest.version,
      signature,
    };
  }
  const skill = parseSkillFile(await readHead(tree, skillFileName, skillHeadBytes));
  if ("problem" in skill) throw invalidSkill(`${label}/${skillFileName}${skill.problem}`);
  const manifest = await readOwnManifest({ tree, label });
  return {
    skill,
    manifest,
    description: skill.description ?? manifest?.description,
    version: manifest?.version ?? skill.version,
    signature,
  };
}

/** Collects what a package and its skills need of their host, including the programs that its servers start. */
export function requirementsOf({ manifest, extension }: PackageFacts): NonNullable<Pin["requires"]> {
  const manifests = [manifest, ...(extension?.skills ?? []).map((skill) => skill.manifest)];
  const declared = (kind: "capabilities" | "programs" | "env") =>
    manifests.flatMap((one) => one?.requires?.[kind] ?? []);
  const implied = Object.values(extension?.servers ?? {}).flatMap((runtime) => programOf(runtime) ?? []);
  const sorted = (names: readonly string[]) => [...new Set(names)].toSorted();
  return withoutEmpty({
    capabilities: sorted(declared("capabilities")),
    programs: sorted([...declared("programs"), ...implied]),
    env: sorted(declared("env")),
  });
}
