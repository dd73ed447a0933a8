import { oneLine, plain } from "./text.js";

// Text from a package goes into Markdown only as code, so that it cannot add links, images or headings. Its fence
// is longer than any run of backticks inside it.

function fenceFor(text: string, least: number): string {
  return "`".repeat(
    (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least),
  );
}

export function codeSpan(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 ? " " : "";
  return fence + padding + oneLine(text) + padding + fence;
}

/** `text` must end in a line break. */
export function codeBlock(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${plain(text)}${fence}`;
}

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
