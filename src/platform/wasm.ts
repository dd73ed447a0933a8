import { messageOf, SkillpmError } from "./errors.js";

declare const WebAssembly: { Memory: new (size: { initial: number }) => object };

let isProved = false;

/**
 * Call this before loading the HTTP client. Its parser is WebAssembly, for which Node reserves 10 GB of addresses.
 * Loading it also starts the copy inside Node, whose failure cannot be caught and ends the process.
 */
export function requireRoomForHttp(): void {
  if (isProved) return;
  try {
    // Both are held at once, since each copy of the parser needs its own.
    isProved = [0, 1].map(() => new WebAssembly.Memory({ initial: 1 })).length > 0;
  } catch (error) {
    const isLimit = error instanceof RangeError;
    throw new SkillpmError(
      "source-unavailable",
      `Node cannot start its HTTP parser: ${isLimit ? "the limit on virtual memory (ulimit -v) is too low for WebAssembly" : messageOf(error)}.`,
      isLimit
        ? "Set NODE_OPTIONS=--disable-wasm-trap-handler, or lift the limit."
        : "Run Node with WebAssembly, and so without --jitless.",
      error,
    );
  }
}
