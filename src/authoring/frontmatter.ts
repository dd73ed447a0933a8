import { isMap, LineCounter, parseDocument } from "yaml";
import { findFrontmatter, frontmatterText } from "../manifest/frontmatter.js";
import type { SkillFile } from "../manifest/skill-file.js";
import { fieldProblems, specRules } from "../manifest/skill-spec.js";
import { placeholderDescription } from "./scaffold.js";

interface FrontmatterFinding {
  rule: string;
  severity: "error" | "warning";
  line: number;
  message: string;
}

/** Checks a SKILL.md strictly against the specification. The file must be one that an install can read. */
export function checkFrontmatter(head: Buffer, skill: SkillFile, folderName: string): FrontmatterFinding[] {
  const findings: FrontmatterFinding[] = [];
  const report =
    (severity: FrontmatterFinding["severity"]) => (rule: string, line: number, message: string) =>
      findings.push({ rule, severity, line, message });
  const [error, warning] = [report("error"), report("warning")];
  const { fields, lines, yamlErrors } = readStrictly(head, skill);

  if (skill.hasByteOrderMark)
    warning("skill-encoding", 1, "It starts with a byte-order mark, for which some agents reject it.");
  for (const { field, line } of skill.repairs)
    error("skill-yaml", line, `"${field}" is not valid YAML. Put its value in quotes.`);
  for (const { line, message } of yamlErrors) error("skill-yaml", line, `${message}.`);

  const lineOf = (field: string) => lines.get(field) ?? 1;
  for (const { field, problem } of fieldProblems(fields, folderName)) {
    const rule = specRules.get(field);
    const message = {
      missing: `"${field}" is required. ${rule}`,
      invalid: `"${field}" breaks the specification. ${rule}`,
      "not-folder-name": `The name is "${skill.name}", but its folder is "${folderName}".`,
      unknown: `"${field}" is not a known field. Your own go under "metadata".`,
      "agent-only": `"${field}" is not in the specification; only some agents read it.`,
    }[problem];
    const id = field === "name" || field === "description" ? `skill-${field}` : "skill-fields";
    if (problem === "agent-only") warning("skill-agent-fields", lineOf(field), message);
    else error(id, lineOf(field), message);
  }
  if (fields.get("description") === placeholderDescription) {
    const message = "The description is still the placeholder. Agents choose a skill by it.";
    warning("skill-description", lineOf("description"), message);
  }
  return findings.toSorted((left, right) => left.line - right.line);
}

/** Reads the frontmatter as other tools do: for them `1.0` is a number, and a repeated field is an error. */
function readStrictly(head: Buffer, skill: SkillFile) {
  const fences = findFrontmatter(head);
  if ("problem" in fences) throw new Error("A skill that was read has frontmatter.");
  const { yaml, firstLine } = frontmatterText(head, fences);
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false, logLevel: "error" });
  const lineAt = (offset = 0) => firstLine - 1 + lineCounter.linePos(offset).line;
  const keys = isMap(document.contents) ? document.contents.items.map(({ key }) => key) : [];
  const lines = new Map(keys.map((key) => [String(key), lineAt(key.range[0])]));
  for (const { field, line } of skill.repairs) lines.set(field, line);
  const values = new Map(Object.entries(document.errors.length > 0 ? skill.fields : (document.toJS() ?? {})));
  return {
    fields: values,
    lines,
    // A repair is reported by itself, and describes the same mistake better than the parser does.
    yamlErrors:
      skill.repairs.length > 0
        ? []
        : document.errors.map(({ pos, message }) => ({ line: lineAt(pos[0]), message })),
  };
}
