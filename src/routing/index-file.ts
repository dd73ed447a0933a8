// The stored form of a library. It is a row of blocks: a head with the entries, then the tokens in buckets, so that a
// call reads only the buckets of its own words. Each block has its checksum, the length of its JSON, that JSON, and
// then bytes that need no parsing. The format is private to each build.

import { readSync } from "node:fs";
import { sha256 } from "../platform/hash.js";
import { skillpmBuild } from "../platform/version.js";
import type { Problem } from "./read/reading.js";
import type { Proof } from "./read/watch.js";
import { packEntries, type Rows, textsPerEntry, unpackEntries } from "./stored-entries.js";
import type { Occurrences, WordIndex } from "./word-index.js";

/** All that was learnt by reading a scope's entries. */
export interface Library {
  index: WordIndex;
  problems: Problem[];
}

interface Head extends Pick<WordIndex, "kinds"> {
  rows: Rows;
  problems: Problem[];
  proof: Proof;
  fieldCount: number;
  /** Where each bucket ends, counted from the end of the head. */
  bucketEnds: number[];
}

type Bucket = [token: string, count: number, isEveryday: boolean][];

const bucketCount = 1024;
const checksumBytes = 64;
const numberBytes = Uint32Array.BYTES_PER_ELEMENT;
/** A block starts with its checksum, its own length and that of its JSON. */
const jsonStart = checksumBytes + 2 * numberBytes;

export function encodeLibrary({ index, problems }: Library, proof: Proof): Buffer {
  const { entries, kinds, fields, tokens } = index;
  const groups = Array.from({ length: bucketCount }, (): [string, Occurrences][] => []);
  for (const pair of tokens) groups[bucketOf(pair[0])]?.push(pair);
  const buckets = groups.map((group) => {
    const bucket: Bucket = group.map(([token, { positions, isEveryday }]) => [
      token,
      positions.length,
      isEveryday,
    ]);
    return encodeBlock(
      bucket,
      group.map(([, { positions }]) => positions),
      proof.stamp,
    );
  });
  let end = 0;
  const bucketEnds = buckets.map(({ length }) => (end += length));
  const { rows, texts } = packEntries(entries);
  const head: Head = { rows, kinds, problems, proof, fieldCount: fields.ends.length, bucketEnds };
  const lists = [fields.entries, fields.kinds, fields.lengths, fields.ends, texts.ends, texts.bytes];
  return Buffer.concat([encodeBlock(head, lists, ""), ...buckets]);
}

/**
 * Reads an open file, with the tokens in `wanted` or else with all. It gives undefined if a block that it needs is
 * damaged or is another build's.
 */
export function decodeLibrary(
  file: number,
  size: number,
  wanted: readonly string[] | undefined,
): (Library & { proof: Proof }) | undefined {
  function read(start: number, end: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(Math.max(Math.min(end, size) - start, 0));
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start));
  }
  const headEnd = size < jsonStart ? 0 : read(0, jsonStart).readUInt32LE(checksumBytes);
  const head = decodeBlock(read(0, headEnd), "");
  if (!head) return undefined;
  const { rows, kinds, problems, proof, fieldCount, bucketEnds }: Head = JSON.parse(head.json);
  const column = () => head.takeNumbers(fieldCount);
  const fields = { entries: column(), kinds: column(), lengths: column(), ends: column() };
  const entries = unpackEntries(rows, {
    ends: head.takeNumbers(rows.names.length * textsPerEntry),
    bytes: head.rest(),
  });

  const tokens = new Map<string, Occurrences>();
  for (const at of wanted ? new Set(wanted.map(bucketOf)) : bucketEnds.keys()) {
    const bytes = read(headEnd + (bucketEnds[at - 1] ?? 0), headEnd + (bucketEnds[at] ?? 0));
    const block = decodeBlock(bytes, proof.stamp);
    if (!block) return undefined;
    const bucket: Bucket = JSON.parse(block.json);
    for (const [token, count, isEveryday] of bucket)
      tokens.set(token, { positions: block.takeNumbers(count), isEveryday });
  }
  return { index: { entries, kinds, fields, tokens }, problems, proof };
}

function bucketOf(token: string): number {
  let sum = 0;
  for (let at = 0; at < token.length; at++) sum = (sum * 31 + token.charCodeAt(at)) % bucketCount;
  return sum;
}

/** The `salt` ties a bucket to its head. */
function checksumOf(content: Buffer, salt: string): string {
  return sha256(skillpmBuild + salt + sha256(content));
}

function encodeBlock(value: unknown, lists: readonly ArrayBufferView[], salt: string): Buffer {
  // ASCII is read without being decoded.
  const text = JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  // The numbers are used where they lie, so they must start at a multiple of their size.
  const json = Buffer.from(text.padEnd(Math.ceil(text.length / numberBytes) * numberBytes));
  const raw = lists.map(({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength));
  const block = Buffer.concat([Buffer.alloc(jsonStart), json, ...raw]);
  block.writeUInt32LE(block.length, checksumBytes);
  block.writeUInt32LE(json.length, checksumBytes + numberBytes);
  block.write(checksumOf(block.subarray(checksumBytes), salt));
  return block;
}

/** The bytes after the JSON are taken in the order in which they were written. */
function decodeBlock(block: Buffer, salt: string) {
  if (block.toString("latin1", 0, checksumBytes) !== checksumOf(block.subarray(checksumBytes), salt))
    return undefined;
  let at = jsonStart + block.readUInt32LE(checksumBytes + numberBytes);
  return {
    json: block.toString("latin1", jsonStart, at),
    takeNumbers(count: number): Uint32Array {
      const numbers = new Uint32Array(block.buffer, at, count);
      at += numbers.byteLength;
      return numbers;
    },
    rest: () => block.subarray(at),
  };
}
