import type { RouteTarget } from "../../types.js";
import { codeSpan } from "../markdown.js";

/** Some lines of Markdown. An empty block is left out. */
export type Block = readonly string[];

export function joined(...blocks: Block[]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index === 0 ? block : ["", ...block]));
}

export function section(title: string, lines: Block): Block {
  return lines.length === 0 ? [] : [`## ${title}`, "", ...lines];
}

export function bullets(items: readonly string[]): string[] {
  return items.map((item) => `- ${item}`);
}

export function spans(texts: readonly string[]): string {
  return texts.map(codeSpan).join(", ");
}

/** As it can be given to `route`. */
export function reference({ kind, name }: RouteTarget): string {
  return codeSpan(`${kind}:${name}`);
}
