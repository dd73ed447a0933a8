// A dependency is only known once the package before it is read. If each link of a chain opened its source anew, a
// chain within one source would list and search that source once for every link.

import { withSource } from "./open.js";
import type { SourceContext, UseSource } from "./source.js";
import type { SourceSpec } from "./spec/type.js";

/** Like `withSource`, but the same `key` may get the source that is still open. One key has one use at a time. */
export type OpenSource = (key: string, spec: SourceSpec, use: UseSource<void>) => Promise<void>;

interface Use {
  run: UseSource<void>;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/** An open archive holds a temporary file, so only the sources that were used last stay open. */
const mostKeptOpen = 32;

export async function withSourcesKeptOpen<T>(
  context: SourceContext,
  work: (open: OpenSource) => Promise<T>,
): Promise<T> {
  // Each waiting source is given its next use, or nothing if it is to close.
  const waiting = new Map<string, (use?: Use) => void>();
  const closings: Promise<void>[] = [];
  const failures: unknown[] = [];

  function wake(key: string, use?: Use): void {
    waiting.get(key)?.(use);
    waiting.delete(key);
  }

  function serve(key: string, spec: SourceSpec, first: Use): Promise<void> {
    let use: Use | undefined = first;
    // Every use runs inside `withSource`, which repeats the one at hand if the cache turns out to be damaged.
    return withSource(spec, context, async (source) => {
      while (use) {
        await use.run(source);
        const next = new Promise<Use | undefined>((resolve) => waiting.set(key, resolve));
        const [oldest = key] = waiting.keys();
        if (waiting.size > mostKeptOpen) wake(oldest);
        use.resolve();
        use = await next;
      }
    }).catch((error: unknown) => (use ? use.reject(error) : void failures.push(error)));
  }

  const result = await work(
    (key, spec, run) =>
      new Promise((resolve, reject) => {
        if (waiting.has(key)) wake(key, { run, resolve, reject });
        else closings.push(serve(key, spec, { run, resolve, reject }));
      }),
  ).finally(() => {
    for (const key of waiting.keys()) wake(key);
    return Promise.all(closings);
  });
  if (failures.length > 0) throw failures[0];
  return result;
}
