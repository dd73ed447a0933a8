import { createHash } from "node:crypto";
import type { Sink } from "./tree.js";

export type LineEnds = "lf" | "crlf";

/** Passes bytes on with every line ended in one way. A CR that ends no line stays. */
export function withLineEnds(ends: LineEnds, sink: Sink): Sink {
  let held = "";
  return {
    write(chunk) {
      // A CRLF can straddle two chunks.
      const text = held + chunk.toString("latin1");
      held = text.endsWith("\r") ? "\r" : "";
      const whole = text.slice(0, text.length - held.length);
      const converted = whole.replace(/\r?\n/g, ends === "lf" ? "\n" : "\r\n");
      if (converted !== "") sink.write(Buffer.from(converted, "latin1"));
    },
    end() {
      if (held !== "") sink.write(Buffer.from(held));
      sink.end();
    },
  };
}

/** The hash and size of a file as it is, and with each kind of line end. */
export interface Forms extends Record<LineEnds | "asIs", { hash: string; size: number }> {
  /** Whether it has a NUL, or a CR that ends no line. Git takes such a file for binary, and does not convert it. */
  isBinary: boolean;
}

/** A sink that works out the forms of the bytes that it is given. */
export function formsReader(use: (forms: Forms) => void): Sink {
  const [asIs, lf, crlf] = [measurer(), measurer(), measurer()];
  let isBinary = false;
  const plain: Sink = {
    write(chunk) {
      isBinary ||= chunk.includes(0) || chunk.includes("\r");
      lf.write(chunk);
    },
    end() {},
  };
  const sinks = [asIs, withLineEnds("lf", plain), withLineEnds("crlf", crlf)];
  return {
    write(chunk) {
      for (const sink of sinks) sink.write(chunk);
    },
    end() {
      for (const sink of sinks) sink.end();
      use({ asIs: asIs.result(), lf: lf.result(), crlf: crlf.result(), isBinary });
    },
  };
}

/** The line ends that would give a file this hash, if any would. */
export function lineEndsGiving(hash: string | undefined, forms: Forms): LineEnds | undefined {
  return (["lf", "crlf"] as const).find((ends) => forms[ends].hash === hash);
}

/**
 * Whether git's conversion alone can have made this file of one with that hash. Git converts all the lines of a text,
 * so a binary file that differs, or a text with both kinds of line end, has been edited.
 */
export function isConvertedFrom(hash: string, forms: Forms): boolean {
  const isUniform = lineEndsGiving(forms.asIs.hash, forms) !== undefined;
  return !forms.isBinary && isUniform && lineEndsGiving(hash, forms) !== undefined;
}

function measurer(): Sink & { result(): { hash: string; size: number } } {
  const hash = createHash("sha256");
  let size = 0;
  return {
    write(chunk) {
      hash.update(chunk);
      size += chunk.length;
    },
    end() {},
    result: () => ({ hash: hash.digest("hex"), size }),
  };
}
