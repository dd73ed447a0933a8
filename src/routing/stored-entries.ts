// Most of an index's head would be the skills' descriptions and paths, of which a call needs only a few. So those are
// kept as bytes, and each is decoded when it is asked for.

import type { Entry, ParentExtension, Skill } from "./entry.js";

const textKeys = ["description", "file", "path"] as const;
type SkillRow = Omit<Skill, (typeof textKeys)[number]>;

export type EntryRow = Exclude<Entry, Skill> | SkillRow;

export interface Texts {
  bytes: Buffer;
  /** Where each text ends. Every entry has a place for each of `textKeys`. */
  ends: Uint32Array;
}

export const textsPerEntry = textKeys.length;

export function packEntries(entries: readonly Entry[]): { rows: EntryRow[]; texts: Texts } {
  const pieces = entries.flatMap((entry) => textKeys.map((key) => Buffer.from(entry[key])));
  let end = 0;
  const rows = entries.map((entry) => {
    if (entry.kind !== "skill") return entry;
    const { description: _description, file: _file, path: _path, ...row } = entry;
    return row;
  });
  return {
    rows,
    texts: { bytes: Buffer.concat(pieces), ends: Uint32Array.from(pieces, ({ length }) => (end += length)) },
  };
}

export function unpackEntries(rows: readonly EntryRow[], texts: Texts): Entry[] {
  return rows.map((row, at) =>
    row.kind === "skill" ? new StoredSkill(row, texts, at * textsPerEntry) : row,
  );
}

class StoredSkill implements Skill {
  declare readonly kind: "skill";
  declare readonly name: string;
  declare readonly extension: ParentExtension | undefined;
  declare readonly whenToUse: string[];
  declare readonly isManual: boolean;
  declare readonly contract: Skill["contract"];
  declare private readonly texts: Texts;
  declare private readonly first: number;

  constructor(row: SkillRow, texts: Texts, first: number) {
    Object.assign(this, row);
    this.texts = texts;
    this.first = first;
  }

  get description(): string {
    return textAt(this.texts, this.first);
  }

  get file(): string {
    return textAt(this.texts, this.first + 1);
  }

  get path(): string {
    return textAt(this.texts, this.first + 2);
  }
}

function textAt({ bytes, ends }: Texts, at: number): string {
  return bytes.toString("utf8", ends[at - 1] ?? 0, ends[at]);
}
