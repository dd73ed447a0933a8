// Finds the places outside a skill's own folder that its text may refer to.

/** How much of one file is searched. */
export const textBytes = 1024 * 1024;

export type Reference = { written: string; path: string } & (
  | { kind: "relative" }
  | { kind: "plugin" }
  /** A path in an installed skill's folder. `folder` is the agent's skills folder, such as `.claude/skills`. */
  | { kind: "skill"; name: string; folder: string; isInHome: boolean }
);

/** Splits a text into the words that could be paths, without the marks that Markdown and shells put around them. */
export function pathsIn(text: string): string[] {
  const words = new Set(text.replaceAll('"/', "/").match(/[\w$%{}~.+/\u00c0-\u1fff\u3040-\ud7ff-]+/g));
  return [...words]
    .filter((word) => word.length < 1024 && (word.includes("/") || word.includes(".md")))
    .map((word) => word.replaceAll("%20", " ").replace(/(?<=[^./])\.+$/, ""));
}

export function referenceIn(written: string): Reference | undefined {
  const inPlugin = /^\$\{?(?:[A-Z]+_PLUGIN_ROOT|extensionPath)\}?\/(.+)/.exec(written)?.[1];
  if (inPlugin) return { kind: "plugin", written, path: inPlugin };
  // A path may start from a variable for the skill's own folder.
  const relative = /^(?:\$?\{?(?:[A-Z_]{0,20}SKILL[A-Z_]{0,20}|baseDir)\}?\/|\.\/)?(\.\.\/.*)/.exec(
    written,
  )?.[1];
  if (relative) return { kind: "relative", written, path: relative };
  const match = /(?:^|\/)(\.[\w-]+\/(?:[\w-]+\/)?skills|(?<=^|^\.\/)skills)\/([^/]+)(?:\/(.*))?$/.exec(
    written,
  );
  const [, folder, name, path = ""] = match ?? [];
  if (!folder || !name) return undefined;
  const isInHome = /^(~|\$\{?HOME\}?)$/.test(written.slice(0, match?.index));
  return { kind: "skill", written, path, name, folder, isInHome };
}
