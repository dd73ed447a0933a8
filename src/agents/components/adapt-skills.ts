// A skill of an extension is a link into that extension where it can be. Where its text would then mislead the
// agents that read one folder, that folder gets a copy with the text put right.

import { posix } from "node:path";
import { withDefaults } from "../../manifest/extension/options.js";
import { parseMarkdown } from "../../manifest/extension/prompts.js";
import type { Extension } from "../../manifest/extension/read.js";
import type { BundledSkill } from "../../manifest/extension/skills.js";
import { withFoldersInProse } from "../../manifest/extension/variables.js";
import { nameEntryFor, swapNameEntry } from "../../manifest/frontmatter.js";
import { skillFileName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { memoised } from "../../platform/collections.js";
import { adaptFrontmatterHooks, hooksFor } from "./adapt-hooks.js";
import { configuredFolders } from "./folders.js";
import { serverNames } from "./guards.js";
import { placedNameOf, renamer, rewriteMarkdown, type Subject } from "./names.js";
import { withFrontmatter } from "./translation.js";

/** One skills folder, as an extension sees it. */
export interface SkillsFolder {
  /** The ids of the chosen agents that read it. */
  readers: readonly string[];
  mayLink: boolean;
  /** The way from it to the extension's own folder. */
  toHome: string;
  /** Whether the package has a file or folder at this path. */
  has: (path: string) => boolean;
}

export interface AdaptedSkill {
  skill: BundledSkill;
  name: string;
  /** The files that differ from the package's, by their path in the skill. */
  texts: Map<string, string>;
}

const upwards = /(?<=^|[\s("'`[<=:@]|SKILL_DIR\}?\/)\.\.\/[\w.@/-]{0,1024}[\w/]/g;

export function adaptSkills(subject: Subject, scope: Scope, folder: SkillsFolder): AdaptedSkill[] {
  const { name: owner, extension } = subject;
  const isFor = (id: string) => folder.readers.length === 1 && folder.readers[0] === id;
  const id = isFor("claude-code") ? "claude-code" : "opencode";
  const rename = renamer(subject, serverNames(subject, id, hooksFor(extension, id)));
  // Claude Code runs a skill's shell commands in whatever folder it has moved to.
  const folders = configuredFolders(owner, scope, isFor("claude-code") ? "${CLAUDE_PROJECT_DIR}" : ".");
  const placedAt = new Map(
    extension.skills.map(({ path, name }) => [path, placedNameOf(subject, "skill", name)]),
  );

  /** An agent resolves `..` as text, from the folder where it found the skill. */
  function withPaths(text: string, skill: BundledSkill, file: string): string {
    const [within, name] = [posix.dirname(file), placedAt.get(skill.path) ?? ""];
    return text.replace(upwards, (written) => {
      const meant = posix.join(skill.path, within, written).replace(/\/$/, "");
      if (!folder.has(meant) || !/^[\w.@/-]+$/.test(meant)) return written;
      const [reached = "", ...below] = posix.join(name, within, written).replace(/\/$/, "").split("/");
      const top = meant
        .split("/")
        .slice(0, -below.length || undefined)
        .join("/");
      if (placedAt.get(top) === reached) return written;
      return posix.join(posix.relative(`/${posix.join(name, within)}`, "/"), folder.toHome, meant);
    });
  }

  function adapt(skill: BundledSkill, isLink: boolean): AdaptedSkill {
    const name = placedNameOf(subject, "skill", skill.name);
    // Codex gives the skill its scoped name, and follows a link to the real folder.
    const inText = (text: string, file: string) => {
      const found = isLink ? text : withPaths(text, skill, file);
      return isFor("codex") ? found : rename(found);
    };
    const texts = new Map<string, string>();
    for (const file of skill.files.filter((one) => one !== skillFileName)) {
      const text = extension.mentions.documents.get(posix.join(skill.path, file));
      const adapted = text && inText(text, file);
      if (adapted && adapted !== text) texts.set(file, adapted);
    }
    let { text } = skill;
    const read =
      id === "claude-code" && skill.skill.fields.hooks ? parseMarkdown(Buffer.from(text)) : undefined;
    if (read && "fields" in read) {
      const hooks = adaptFrontmatterHooks(read.fields.hooks, subject, scope, rename);
      if (JSON.stringify(hooks) !== JSON.stringify(read.fields.hooks))
        text = withFrontmatter({ ...read.fields, hooks }, read.body);
    }
    const inBody = (body: string) => inText(withDefaults(body, extension.options), skillFileName);
    text = withFoldersInProse(
      rewriteMarkdown(text, (head) => inText(head, skillFileName), inBody),
      folders,
    );
    // Under one scope, two packages' skills are told apart only by their names.
    const isRenamed = isFor("codex")
      ? name !== skill.name && extension.scope !== owner
      : name !== skill.name || skill.isNamedByPath;
    if (isRenamed) text = swapNameEntry(Buffer.from(text), nameEntryFor(name))?.bytes.toString() ?? text;
    if (text !== skill.text) texts.set(skillFileName, text);
    return { skill, name, texts };
  }

  return extension.skills.map((skill) => {
    const linked = isFor("codex") && folder.mayLink ? adapt(skill, true) : undefined;
    return linked?.texts.size === 0 ? linked : adapt(skill, false);
  });
}

const skillFolders = memoised(({ skills }: Extension) => new Set(skills.map(({ path }) => path)));

/** The scripts of a skill that reach a file of the package outside all skills, which they would not find from a copy. */
export function reachingScripts(
  { extension }: Subject,
  skill: BundledSkill,
  has: SkillsFolder["has"],
): string[] {
  const folders = skillFolders(extension);
  const isInSkill = (path: string): boolean =>
    folders.has(path) || (path !== "." && isInSkill(posix.dirname(path)));
  return skill.files
    .map((file) => posix.join(skill.path, file))
    .filter((script) =>
      extension.mentions.scripts.get(script)?.some((word) => {
        if (word.length > 1024) return false;
        const meant = posix.join(posix.dirname(script), word).replace(/\/$/, "");
        return word.startsWith("../") && has(meant) && !isInSkill(meant);
      }),
    );
}
