import { finding } from "../manifest/audit-rules.js";
import type { Finding } from "../manifest/public-types.js";
import { quotedCommand } from "../platform/hints.js";
import type { ChangedSource } from "../project/changed-sources.js";

/** An edit to a source in an agent's folder has a finding already, which only lacks the remedy. */
export function withChangedSources(
  findings: readonly Finding[],
  changed: readonly ChangedSource[],
): Finding[] {
  const all = [...findings];
  for (const { name, path, kind, message } of changed) {
    const known = all.find((one) => one.rule !== "litter" && `${one.path}/`.startsWith(`${path}/`));
    if (!known || kind !== "edited") all.push(finding("source-changed", name, path, message));
    else {
      const remedy = `${known.message}; this is the source of ${name}, so ${quotedCommand`update ${name}`} pins it`;
      all[all.indexOf(known)] = { ...known, message: known.rule === "unmanaged-skill" ? message : remedy };
    }
  }
  return all;
}
