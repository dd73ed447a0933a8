// The entries of a stored index. A call needs every skill's name, but the description and paths of only a few, so
// those are kept as bytes and decoded when they are asked for. What is left of a skill is mostly the same as for
// others, and is stored once.

import { assertDefined } from "../platform/collections.js";
import type { Entry, ParentExtension, Skill } from "./entry.js";

type Rest = Omit<Skill, "name" | "description" | "file" | "path">;

export interface Rows {
  names: string[];
  /** For each entry, its place in `rests`. */
  places: number[];
  /** Entries of other kinds are few, and are stored whole. */
  rests: (Rest | Exclude<Entry, Skill>)[];
}

export interface Texts {
  bytes: Buffer;
  /** Where each entry's description, file and path end. */
  ends: Uint32Array;
}

export const textsPerEntry = 3;

export function packEntries(entries: readonly Entry[]): { rows: Rows; texts: Texts } {
  const rows: Rows = { names: [], places: [], rests: [] };
  const known = new Map<string, number>();
  const pieces: Buffer[] = [];
  for (const entry of entries) {
    const { name, description, file, path } = entry;
    const rest = entry.kind === "skill" ? restOf(entry) : entry;
    const key = JSON.stringify(rest);
    const place = known.get(key) ?? rows.rests.push(rest) - 1;
    known.set(key, place);
    rows.names.push(name);
    rows.places.push(place);
    pieces.push(Buffer.from(description), Buffer.from(file), Buffer.from(path));
  }
  let end = 0;
  const ends = Uint32Array.from(pieces, ({ length }) => (end += length));
  return { rows, texts: { bytes: Buffer.concat(pieces), ends } };
}

function restOf({ kind, extension, whenToUse, isManual, isOnDemand, contract }: Skill): Rest {
  return { kind, extension, whenToUse, isManual, isOnDemand, contract };
}

export function unpackEntries({ names, places, rests }: Rows, texts: Texts): Entry[] {
  return names.map((name, at) => {
    const rest = assertDefined(rests[places[at] ?? 0]);
    return rest.kind === "skill" ? new StoredSkill(name, rest, texts, at * textsPerEntry) : rest;
  });
}

class StoredSkill implements Skill {
  readonly kind = "skill";
  readonly name: string;
  readonly extension: ParentExtension | undefined;
  readonly whenToUse: string[];
  readonly isManual: boolean;
  readonly isOnDemand: boolean | undefined;
  readonly contract: Skill["contract"];
  private readonly texts: Texts;
  private readonly first: number;

  constructor(name: string, rest: Rest, texts: Texts, first: number) {
    this.name = name;
    this.extension = rest.extension;
    this.whenToUse = rest.whenToUse;
    this.isManual = rest.isManual;
    this.isOnDemand = rest.isOnDemand;
    this.contract = rest.contract;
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
