import { oneLine, plain } from "./text.js";

// Others' text goes into Markdown only as code, between more backticks than it has itself.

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

/** The text ends in a line break. */
export function codeBlock(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${plain(text)}${fence}`;
}
