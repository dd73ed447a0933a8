import { autocompleteMultiselect, type CANCEL_SYMBOL, confirm, isCancel } from "@clack/prompts";
import type { OfferedPackage } from "../operations/types.js";
import { cancelled } from "../platform/context.js";
import { clearProgress } from "./terminal.js";
import { oneLine, shortened } from "./text.js";

export async function pickSkills(
  source: string,
  packages: readonly OfferedPackage[],
  signal: AbortSignal,
): Promise<string[]> {
  clearProgress();
  const seen = new Map<string, number>();
  for (const { name } of packages) seen.set(name, (seen.get(name) ?? 0) + 1);
  const texts = new Map(
    packages.map(({ name, path, description }) => [path, `${name} ${description ?? ""}`.toLowerCase()]),
  );
  const options = packages.map(({ name, path, description }) => {
    const label = oneLine(seen.get(name) === 1 ? name : `${name} (${path})`);
    return {
      value: path,
      label,
      hint: shortened(description ?? "", (process.stdout.columns || 80) - label.length - 12),
    };
  });
  return answered(
    await autocompleteMultiselect({
      message: `Which skills from ${oneLine(source)}?`,
      options,
      filter: (search, { value }) => texts.get(value)?.includes(search.toLowerCase()) ?? false,
      maxItems: 12,
      required: true,
      signal,
    }),
  );
}

export async function confirmTrust(needs: readonly string[], signal: AbortSignal): Promise<boolean> {
  clearProgress();
  const message = `This project wants skillpm to:\n${needs.map((need) => `  ${oneLine(need)}\n`).join("")}Trust it from now on?`;
  return answered(await confirm({ message, initialValue: false, signal }));
}

function answered<T>(answer: T | typeof CANCEL_SYMBOL): T {
  if (isCancel(answer)) throw cancelled();
  return answer;
}
