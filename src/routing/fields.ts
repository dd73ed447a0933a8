import { type Entry, isOrdinarySkill } from "./entry.js";
import type { Word } from "./tokens.js";

/**
 * How a field's texts count. `prose` and `labels` earn the weight for each token that they share; `paths` earn
 * it for each path that shares any; a `body` earns a part of it, which grows with how often it has the token.
 */
type Form = "prose" | "labels" | "paths" | "body";
type Row = readonly [
  label: string,
  weight: number,
  form: Form,
  texts: string | readonly string[] | null | undefined,
];

/** The words of one field of an entry. A field that lists paths gives one of these for each path. */
interface ScoredField extends FieldKind {
  texts: Word[][];
}

export interface FieldKind {
  label: string;
  weight: number;
  form: Form;
}

export const nameWeight = 6;
const bodyKind: FieldKind = { label: "body", weight: 8, form: "body" };
/** A body says what it is about near its start. The rest would slow indexing, and rank no better. */
const bodyCharacters = 20_000;

function rowsOf(entry: Entry): Row[] {
  const name: Row = ["name", nameWeight, "labels", entry.name];
  switch (entry.kind) {
    case "skill":
      return [
        name,
        ["task types", 5, "labels", entry.contract.task_types],
        ["description", 4, "prose", entry.description],
        ["primary scope", 4, "labels", entry.contract.primary_scope],
        ["when to use", 2, "prose", entry.whenToUse],
        ["tags", 2, "prose", entry.tags],
        ["owner family", 2, "labels", entry.contract.owner_family],
        ["adjacent skills", 1, "labels", entry.contract.adjacent_skills],
        ["owned paths", 2, "paths", entry.contract.owned_paths],
      ];
    case "workflow":
      return [
        name,
        ["task type", 5, "labels", entry.contract.task_type],
        ["description", 4, "prose", entry.contract.description],
        ["goal", 3, "prose", entry.contract.goal],
        ["title", 3, "labels", entry.contract.title],
        ["deliverables", 2, "prose", entry.contract.deliverables],
        ["affected surfaces", 1, "paths", entry.contract.affected_surfaces],
      ];
    case "agent":
      return [
        name,
        ["nicknames", 4, "labels", entry.nicknames],
        ["description", 4, "prose", entry.description],
        ["skills", 2, "labels", entry.skills],
        ["priorities", 1, "prose", entry.priorities],
      ];
  }
}

/**
 * Tokenizes the fields of an entry so that no text counts twice. A text in two fields counts only in the
 * heavier one, and a label that repeats the entry's name counts without that name.
 */
export function fieldsOf(entry: Entry, tokenize: (text: string) => Word[]): ScoredField[] {
  const name = phraseOf(entry.name);
  const seen = new Set<string>();
  const fields: ScoredField[] = [];
  for (const [label, weight, form, texts] of rowsOf(entry)) {
    let field: ScoredField | undefined;
    for (const text of typeof texts === "string" ? [texts] : (texts ?? [])) {
      let words = tokenize(text);
      if (words.length === 0) continue;
      const phrase = form === "paths" ? text : phraseOf(text);
      if (seen.has(phrase)) continue;
      seen.add(phrase);
      if (form === "labels" && label !== "name" && phrase.includes(name))
        words = tokenize(phrase.replace(name, " "));
      if (!field || form === "paths") fields.push((field = { label, weight, form, texts: [] }));
      field.texts.push(words);
    }
  }
  if (isOrdinarySkill(entry) && entry.body)
    fields.push({ ...bodyKind, texts: [tokenize(scoredPartOf(entry.body))] });
  return fields;
}

/** Leaves out a section such as "When not to use", whose words describe the requests that are for other skills. */
function scoredPartOf(body: string): string {
  return body
    .slice(0, bodyCharacters)
    .split(/^(?=#{1,6} )/m)
    .filter((section) => !/^#+ +(?:do not use|don't use|when not to|not for|out of scope)\b/i.test(section))
    .join("");
}

/**
 * Drops case and punctuation. Every word gets a space on both sides, so that `includes` matches whole words.
 */
function phraseOf(text: string): string {
  return ` ${text.toLowerCase()} `.replace(/[\s.,:;/_-]+/g, " ");
}
