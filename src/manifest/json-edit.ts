import { isDeepStrictEqual } from "node:util";
import { type Node, parseTree } from "jsonc-parser";
import { assertDefined, byBytes } from "../platform/collections.js";
import { isRecord, parseJson } from "./json.js";

interface Style {
  text: string;
  indent: string;
  newline: string;
}

/**
 * Rewrites JSON to hold `value`, in one pass. Whatever is unchanged keeps its exact text and order, and
 * what is new takes the file's indentation and line ends.
 */
export function editJson(text: string, value: unknown): string {
  const root = assertDefined(parseTree(text.replace(/^\ufeff/, " ")));
  const style = {
    text,
    indent: /\n([ \t]+)"/.exec(text)?.[1] ?? "  ",
    newline: text.includes("\r\n") ? "\r\n" : "\n",
  };
  const body = render(root, parseJson(text, "JSON"), value, 0, style);
  return text.slice(0, root.offset) + body + text.slice(endOf(root));
}

function render(node: Node | undefined, old: unknown, value: unknown, depth: number, style: Style): string {
  if (node && isDeepStrictEqual(old, value)) return style.text.slice(node.offset, endOf(node));
  const lineAt = (level: number) => style.newline + style.indent.repeat(level);
  const children = node?.children ?? [];
  const [first, second, last] = [children[0], children[1], children.at(-1)];
  const opening = node && first ? style.text.slice(node.offset + 1, first.offset) : lineAt(depth + 1);
  const closing = node && last ? style.text.slice(endOf(last), endOf(node) - 1) : lineAt(depth);
  const comma = first && second ? style.text.slice(endOf(first), second.offset) : `,${opening || " "}`;

  if (Array.isArray(value)) {
    const items = value.map((item) => JSON.stringify(item));
    return first ? `[${opening}${items.join(comma)}${closing}]` : `[${items.join(", ")}]`;
  }
  if (!isRecord(value)) return JSON.stringify(value);
  const members = new Map(children.map((member) => [String(member.children?.[0]?.value), member]));
  const parts = keyOrder([...members.keys()], value, depth).map((key) => {
    const member = members.get(key);
    const child = member?.children?.[1];
    const label =
      member && child ? style.text.slice(member.offset, child.offset) : `${JSON.stringify(key)}: `;
    return label + render(child, isRecord(old) ? old[key] : undefined, value[key], depth + 1, style);
  });
  return parts.length === 0 ? "{}" : `{${opening}${parts.join(comma)}${closing}}`;
}

/** New keys go last, but a sorted list of names stays sorted, which spares merge conflicts. */
function keyOrder(existing: string[], value: Record<string, unknown>, depth: number): string[] {
  const keys = [...new Set([...existing, ...Object.keys(value)])].filter(
    (key) => Object.hasOwn(value, key) && value[key] !== undefined,
  );
  const keepSorted = depth === 1 && isDeepStrictEqual(existing, existing.toSorted(byBytes));
  return keepSorted ? keys.toSorted(byBytes) : keys;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
