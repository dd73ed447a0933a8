// The stored form of a library: a checksum, the length of a JSON head, the head, and then the index's lists of
// numbers. The format is private to each build.

import { sha256 } from "../platform/hash.js";
import { skillpmBuild } from "../platform/version.js";
import type { Problem } from "./read/reading.js";
import type { Proof } from "./read/watch.js";
import { numberLists, type WordIndex } from "./word-index.js";

/** All that was learnt by reading a scope's entries. */
export interface Library {
  index: WordIndex;
  problems: Problem[];
}

interface Head extends Pick<WordIndex, "entries" | "kinds"> {
  problems: Problem[];
  proof: Proof;
  tokens: string;
  lengths: number[];
}

const checksumBytes = 64;
const numberBytes = Uint32Array.BYTES_PER_ELEMENT;
const headStart = checksumBytes + numberBytes;

/** The build is part of it, so another build's file looks damaged and is replaced. */
function checksumOf(content: Buffer): string {
  return sha256(skillpmBuild + sha256(content));
}

export function encodeLibrary({ index, problems }: Library, proof: Proof): Buffer {
  const lists = numberLists.map((name) => index.numbers[name]);
  const head: Head = {
    entries: index.entries,
    kinds: index.kinds,
    problems,
    proof,
    tokens: index.tokens.join(" "),
    lengths: lists.map(({ length }) => length),
  };
  const json = Buffer.from(JSON.stringify(head));
  // The numbers are used where they lie, so they must start at a multiple of their size.
  const padding = Buffer.alloc(numberBytes - (json.length % numberBytes), " ");
  const size = Buffer.alloc(numberBytes);
  size.writeUInt32LE(json.length + padding.length);
  const content = Buffer.concat([size, json, padding, ...lists.map((list) => Buffer.from(list.buffer))]);
  return Buffer.concat([Buffer.from(checksumOf(content)), content]);
}

/** Gives undefined for anything but a whole file of this build. */
export function decodeLibrary(file: Buffer): (Library & { proof: Proof }) | undefined {
  if (file.toString("latin1", 0, checksumBytes) !== checksumOf(file.subarray(checksumBytes)))
    return undefined;
  const headEnd = headStart + file.readUInt32LE(checksumBytes);
  const head: Head = JSON.parse(file.toString("utf8", headStart, headEnd));
  const { entries, kinds, problems, proof, tokens, lengths } = head;
  let offset = file.byteOffset + headEnd;
  const lists = numberLists.map((name, at) => {
    const list = new Uint32Array(file.buffer, offset, lengths[at]);
    offset += list.byteLength;
    return [name, list];
  });
  const numbers: WordIndex["numbers"] = Object.fromEntries(lists);
  return { index: { entries, kinds, tokens: tokens.split(" "), numbers }, problems, proof };
}
