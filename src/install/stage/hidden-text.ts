// Files are scanned for hidden text on their way into staging, so that a change need not read them again to warn of it.

import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { type Context, remembered } from "../../platform/context.js";
import { type TextFinding, textScanner } from "../../provenance/text-scan.js";

/** What one command has scanned. The path counts beside the hash, since it helps to decide whether a file is text. */
export interface HiddenTextScans {
  /** Takes a file's bytes, and then their hash. */
  scan(path: string): { write(chunk: Buffer): void; end(hash: string): void };
  /** Null if the file has no hidden text, and undefined if it was not scanned. */
  resultOf(file: LockedFile): TextFinding | null | undefined;
}

export function hiddenTextScans(context: Context): Promise<HiddenTextScans> {
  return remembered(context, "hidden-text", async () => {
    const results = new Map<string, TextFinding | null>();
    return {
      scan(path) {
        let found: TextFinding | null = null;
        const note = (one: TextFinding) => {
          if (one.rule === "hidden-unicode") found = one;
        };
        const scanner = textScanner(path, note, { findsTokens: false });
        return {
          write: (chunk) => scanner.write(chunk),
          end(hash) {
            scanner.end();
            results.set(hash + path, found);
          },
        };
      },
      resultOf: ({ hash, path }) => results.get(hash + path),
    };
  });
}
