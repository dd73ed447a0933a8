/** Loads the YAML library at its first use, since most skills are read without it. */
export function yamlLibrary(): typeof import("yaml") {
  return require("yaml");
}

const plainLine = /^([A-Za-z][\w-]{0,99}): +(?:"([^"\\]*)"|([\w\u00c0-\ud7ff].*))$/;

/**
 * Reads frontmatter that is only lines of `key: text`, as most is. With the YAML parser alone, reading 1,000
 * skills takes nearly twice as long. It returns undefined for anything that YAML might read in another way,
 * and a property test compares it with the parser.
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
