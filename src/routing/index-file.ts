// The stored form of a library. It is a row of blocks: a head with the entries, then the tokens in buckets, so that a
// call reads only the buckets of its own words. Each block begins with its checksum and the length of its JSON, and
// ends with any lists of positions. The format is private to each build.

import { readSync } from "node:fs";
import { sha256 } from "../platform/hash.js";
import { skillpmBuild } from "../platform/version.js";
import type { Problem } from "./read/reading.js";
import type { Proof } from "./read/watch.js";
import type { Occurrences, WordIndex } from "./word-index.js";

/** All that was learnt by reading a scope's entries. */
export interface Library {
  index: WordIndex;
  problems: Problem[];
}

interface Head extends Omit<WordIndex, "tokens"> {
  problems: Problem[];
  proof: Proof;
  /** Where each bucket ends, counted from the end of the head. */
  bucketEnds: number[];
}

type Bucket = [token: string, count: number, isEveryday: boolean][];

const bucketCount = 256;
const checksumBytes = 64;
const numberBytes = Uint32Array.BYTES_PER_ELEMENT;
const jsonStart = checksumBytes + numberBytes;

export function encodeLibrary({ index: { tokens, ...index }, problems }: Library, proof: Proof): Buffer {
  const groups = Array.from({ length: bucketCount }, (): [string, Occurrences][] => []);
  for (const pair of tokens) groups[bucketOf(pair[0])]?.push(pair);
  const buckets = groups.map((group) =>
    encodeBlock(
      group.map(([token, { positions, isEveryday }]) => [token, positions.length, isEveryday]) satisfies Bucket,
      group.map(([, { positions }]) => positions),
      proof.stamp,
    ),
  );
  let end = 0;
  const bucketEnds = buckets.map(({ length }) => (end += length));
  return Buffer.concat([encodeBlock({ ...index, problems, proof, bucketEnds } satisfies Head, [], ""), ...buckets]);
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
  const first = read(0, jsonStart);
  const headEnd = first.length < jsonStart ? 0 : jsonStart + first.readUInt32LE(checksumBytes);
  const headBlock = decodeBlock(read(0, headEnd), "");
  if (!headBlock) return undefined;
  const { problems, proof, bucketEnds, ...index }: Head = JSON.parse(headBlock.json);
  const tokens = new Map<string, Occurrences>();
  for (const at of wanted ? new Set(wanted.map(bucketOf)) : bucketEnds.keys()) {
    const block = decodeBlock(read(headEnd + (bucketEnds[at - 1] ?? 0), headEnd + (bucketEnds[at] ?? 0)), proof.stamp);
    if (!block) return undefined;
    const bucket: Bucket = JSON.parse(block.json);
    let end = 0;
    bucket.forEach((row) => {
      end += row[1];
      if (wanted?.includes(row[0]) !== false)
        tokens.set(row[0], { positions: block.numbers.subarray(end - row[1], end), isEveryday: row[2] });
    });
  }
  return { index: { ...index, tokens }, problems, proof };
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

function encodeBlock(value: unknown, lists: readonly Uint32Array[], salt: string): Buffer {
  // ASCII is read without being decoded.
  const text = JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  // The numbers are used where they lie, so they must start at a multiple of their size.
  const json = Buffer.from(text.padEnd(Math.ceil(text.length / numberBytes) * numberBytes));
  const length = Buffer.alloc(numberBytes);
  length.writeUInt32LE(json.length);
  const numbers = lists.map(({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength));
  const content = Buffer.concat([length, json, ...numbers]);
  return Buffer.concat([Buffer.from(checksumOf(content, salt)), content]);
}

function decodeBlock(block: Buffer, salt: string): { json: string; numbers: Uint32Array } | undefined {
  if (block.toString("latin1", 0, checksumBytes) !== checksumOf(block.subarray(checksumBytes), salt)) return undefined;
  const jsonEnd = jsonStart + block.readUInt32LE(checksumBytes);
  return { json: block.toString("latin1", jsonStart, jsonEnd), numbers: new Uint32Array(block.buffer, jsonEnd) };
}
