import type { Sink } from "../../../platform/tree.js";

/**
 * Splits the output of `git cat-file --batch` (`<id> blob <size>\n<bytes>\n`, repeated) and writes each
 * object to a sink of its own. It holds no more than one chunk at a time.
 */
export function objectSplitter(open: (index: number) => Sink): {
  write(chunk: Buffer): void;
  /** How many objects arrived whole. */
  count(): number;
} {
  let index = 0;
  let header = "";
  let sink: Sink | undefined;
  let remaining = 0;
  return {
    count: () => index,
    write(chunk) {
      for (let at = 0; at < chunk.length; ) {
        if (!sink) {
          const lineEnd = chunk.indexOf(10, at);
          header += chunk.toString("latin1", at, lineEnd < 0 ? chunk.length : lineEnd);
          if (lineEnd < 0) return;
          const size = / blob (\d+)$/.exec(header)?.[1];
          if (size === undefined) throw new DamagedObjects(header);
          [sink, remaining, header, at] = [open(index), Number(size), "", lineEnd + 1];
        } else if (remaining > 0) {
          const part = chunk.subarray(at, at + remaining);
          sink.write(part);
          remaining -= part.length;
          at += part.length;
        } else {
          sink.end();
          [sink, index, at] = [undefined, index + 1, at + 1];
        }
      }
    },
  };
}

/** The cache names an object that git cannot read from it. */
export class DamagedObjects extends Error {}
