import { isMap, LineCounter, parseDocument } from "yaml";
import { findFrontmatter } from "../manifest/frontmatter.js";
import type { SkillFile } from "../manifest/skill-file.js";
import { isKnownField, specRules } from "../manifest/skill-spec.js";
import { foreignValidators } from "../manifest/validators.js";
import { assertDefined } from "../platform/collections.js";
import { placeholderDescription } from "./scaffold.js";

interface Breach {
  rule: string;
  severity: "error" | "warning";
  line: number;
  message: string;
}

/** Holds a SKILL.md that can be installed to the letter of the specification. */
export function checkFrontmatter(head: Buffer, skill: SkillFile, folderName: string): Breach[] {
  const breaches: Breach[] = [];
  const report = (severity: Breach["severity"]) => (rule: string, line: number, message: string) =>
    breaches.push({ rule, severity, line, message });
  const [error, warning] = [report("error"), report("warning")];
  const { fields, yamlErrors } = readStrictly(head, skill);

  if (skill.hasByteOrderMark)
    warning("skill-encoding", 1, "It starts with a byte-order mark, for which some agents reject it.");
  for (const { field, line } of skill.repairs)
    error("skill-yaml", line, `"${field}" is not valid YAML. Put its value in quotes.`);
  for (const { line, message } of yamlErrors) error("skill-yaml", line, `${message}.`);
  for (const field of ["name", "description"].filter((required) => !fields.has(required)))
    error(`skill-${field}`, 1, `"${field}" is required. ${assertDefined(specRules.get(field))}`);

  for (const [field, { value, line }] of fields) {
    const rule = specRules.get(field);
    const id = field === "name" || field === "description" ? `skill-${field}` : "skill-fields";
    if (rule === undefined && isKnownField(field))
      warning(
        "skill-agent-fields",
        line,
        `"${field}" is not in the specification; only some agents read it.`,
      );
    else if (rule === undefined)
      error(id, line, `"${field}" is not a known field. Your own go under "metadata".`);
    else if (!foreignValidators.frontmatter({ [field]: value }))
      error(id, line, `"${field}" breaks the specification. ${rule}`);
    else if (field === "name" && value !== folderName)
      error(id, line, `The name is "${skill.name}", but its folder is "${folderName}".`);
    else if (field === "description" && value === placeholderDescription)
      warning(id, line, "The description is still the placeholder. Agents choose a skill by it.");
  }
  return breaches.toSorted((left, right) => left.line - right.line);
}

/** As other tools' parsers see it: there `1.0` is a number, and a field may not be given twice. */
function readStrictly(head: Buffer, skill: SkillFile) {
  const fences = findFrontmatter(head);
  if ("problem" in fences) throw new Error("A skill that was read has frontmatter.");
  const linesBefore = head.toString("latin1", 0, fences.start).split(/\r\n?|\n/).length - 1;
  const yaml = head.toString("utf8", fences.start, fences.end).replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false, logLevel: "error" });
  const lineAt = (offset = 0) => linesBefore + lineCounter.linePos(offset).line;
  const keys = isMap(document.contents) ? document.contents.items.map(({ key }) => key) : [];
  const lines = new Map(keys.map((key) => [String(key), lineAt(key.range[0])]));
  for (const { field, line } of skill.repairs) lines.set(field, line);
  const values = new Map(Object.entries(document.errors.length > 0 ? skill.fields : (document.toJS() ?? {})));
  return {
    fields: new Map([...values].map(([field, value]) => [field, { value, line: lines.get(field) ?? 1 }])),
    // A repair has said it better.
    yamlErrors:
      skill.repairs.length > 0
        ? []
        : document.errors.map(({ pos, message }) => ({ line: lineAt(pos[0]), message })),
  };
}
