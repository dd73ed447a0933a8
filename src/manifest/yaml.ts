/** Loaded at its first use, which for most skills is never. */
export function yamlLibrary(): typeof import("yaml") {
  return require("yaml");
}

const plainLine = /^([A-Za-z][\w-]{0,99}): +(?:"([^"\\]*)"|([\w\u00c0-\ud7ff].*))$/;

/**
 * Most frontmatter is lines of `key: text`, for which the YAML parser takes longer than hashing the whole
 * skill. Undefined for anything that YAML might read in another way.
 */
export function plainFields(yaml: string): Record<string, string> | undefined {
  if (/[^\n -~\u00a1-\u2027\u3001-\ud7ff\uff01-\uffef]/.test(yaml)) return undefined;
  const fields: Record<string, string> = {};
  for (const line of yaml.split("\n")) {
    if (line === "") continue;
    const [, key, quoted, bare = ""] = plainLine.exec(line.trimEnd()) ?? [];
    if (key === undefined || /: | #|:$/.test(bare)) return undefined;
    fields[key] = quoted ?? bare;
  }
  return fields;
}
