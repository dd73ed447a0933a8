// Git's form for a binary file in a patch: a block that gives the new bytes, and one that gives the old. Each is
// deflated and written in base 85, and holds either the bytes or a delta against the other side.

import { createHash } from "node:crypto";
import { deflateSync, inflateSync } from "node:zlib";

const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const values = Array.from({ length: 128 }, (_, code) => digits.indexOf(String.fromCharCode(code))).map(
  (value) => (value < 0 ? undefined : value),
);
/** The first letter of a line says how many bytes it holds, from 1 to 52. */
const lengths = digits.slice(10, 62);

export const binaryHeading = "GIT binary patch";

export interface BinaryBlock {
  isDelta: boolean;
  /** After it is inflated. */
  size: number;
  deflated: Buffer;
}

/** Git applies a binary patch only if it names both sides by their whole ids. Undefined stands for no file. */
export function binaryLines(before: Buffer | undefined, after: Buffer | undefined): string {
  return `index ${blobId(before)}..${blobId(after)}\n${binaryHeading}\n${literal(after)}${literal(before)}`;
}

function blobId(bytes: Buffer | undefined): string {
  return bytes
    ? createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex")
    : "0".repeat(40);
}

function literal(bytes: Buffer = Buffer.alloc(0)): string {
  const deflated = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < deflated.length; start += lengths.length) {
    const padded = Buffer.alloc(lengths.length);
    const count = deflated.copy(padded, 0, start, start + lengths.length);
    let line = lengths.charAt(count - 1);
    for (let at = 0; at < count; at += 4) {
      const word = padded.readUInt32BE(at);
      for (let power = 85 ** 4; power >= 1; power /= 85) line += digits.charAt(Math.floor(word / power) % 85);
    }
    lines.push(line);
  }
  return `${lines.join("\n")}\n\n`;
}

/** Reads the lines below the heading. Undefined unless they are just two sound blocks. */
export function readBlocks(text: string): [forward: BinaryBlock, back: BinaryBlock] | undefined {
  const [forward, back, ...rest] = text.trimEnd().split("\n\n").map(readBlock);
  return forward && back && rest.length === 0 ? [forward, back] : undefined;
}

function readBlock(text: string): BinaryBlock | undefined {
  const [head = "", ...lines] = text.split("\n");
  const [, form, size] = /^(literal|delta) (\d{1,12})$/.exec(head) ?? [];
  if (!form) return undefined;
  const chunks: Buffer[] = [];
  for (const line of lines) {
    const count = lengths.indexOf(line.charAt(0)) + 1;
    const chunk = Buffer.alloc(4 * Math.ceil(count / 4));
    if (count === 0 || line.length !== 1 + 1.25 * chunk.length) return undefined;
    for (let at = 0; at < chunk.length / 4; at++) {
      let word = 0;
      for (let place = 1 + 5 * at; place < 6 + 5 * at; place++)
        word = 85 * word + (values[line.charCodeAt(place)] ?? Number.NaN);
      if (Number.isNaN(word) || word > 0xffffffff) return undefined;
      chunk.writeUInt32BE(word, 4 * at);
    }
    chunks.push(chunk.subarray(0, count));
  }
  return { isDelta: form === "delta", size: Number(size), deflated: Buffer.concat(chunks) };
}

/** The bytes that a block makes of `other`. Undefined if it is damaged, or would give more than `room` bytes. */
export function bytesFrom(
  { isDelta, size, deflated }: BinaryBlock,
  other: Buffer,
  room: number,
): Buffer | undefined {
  if (size > room) return undefined;
  try {
    const bytes = inflateSync(deflated, { maxOutputLength: size + 1 });
    if (bytes.length !== size) return undefined;
    return isDelta ? withDelta(other, bytes, room) : bytes;
  } catch {
    // Both zlib and a read past the end of a delta throw only for damaged data.
    return undefined;
  }
}

/** A delta gives the two sizes, and then steps that each copy a range of the other side or insert new bytes. */
function withDelta(other: Buffer, delta: Buffer, room: number): Buffer | undefined {
  let at = 0;
  const next = () => delta.readUInt8(at++);
  const readSize = () => {
    for (let [size, scale] = [0, 1]; ; scale *= 128) {
      const byte = next();
      size += (byte % 128) * scale;
      if (byte < 128) return size;
    }
  };
  /** Each bit of `present` says whether one byte of the number is written. */
  const readNumber = (present: number, width: number) => {
    let value = 0;
    for (let place = 0; place < width; place++) if (present & (1 << place)) value += next() * 256 ** place;
    return value;
  };
  const [from, size] = [readSize(), readSize()];
  if (from !== other.length || size > room) return undefined;
  const bytes = Buffer.alloc(size);
  let done = 0;
  while (at < delta.length) {
    const step = next();
    const isCopy = step >= 128;
    const start = isCopy ? readNumber(step, 4) : at;
    const length = isCopy ? readNumber(step >> 4, 3) || 0x10000 : step;
    if (length === 0 || (isCopy ? other : delta).copy(bytes, done, start, start + length) !== length)
      return undefined;
    done += length;
    if (!isCopy) at += length;
  }
  return done === size ? bytes : undefined;
}
