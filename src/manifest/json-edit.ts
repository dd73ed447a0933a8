// The editor for JSON files that people also write. A file is parsed once into a tree that keeps every byte,
// with its comments and trailing commas. Edits change the tree, and printing it gives the new text.

import { isDeepStrictEqual } from "node:util";
import { getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser";
import { assertDefined, byBytes } from "../platform/collections.js";
import { isRecord, parseJson, syntaxError } from "./json.js";
import { appendPart, gapAfter, type Part, partsOf, removePart, type Sequence } from "./sequence.js";

/** A property of an object, an item of a list, or the file's top-level value. */
export interface Member extends Part<Member> {
  parent?: Container;
  key?: string | undefined;
  /** A property's text from its key up to its value. It is empty for any other member. */
  label: string;
  /** A value stays as it was written until `containerIn` opens it. */
  value: Written | Container;
}

interface Written {
  text: string;
  /** The parser's result, if the text was parsed as part of the file. */
  node?: Node;
}

export interface Container extends Sequence<Member> {
  holder: Member;
  isList: boolean;
  /** An object's properties. A key has several if the file repeats it. */
  byKey: Map<string, Member[]>;
}

export interface Style {
  /** One level of indentation. It is empty for a file on one line. */
  unit: string;
  newline: string;
}

/** A file is a sequence of one member, or of none if it holds only space and comments. */
export function parseJsonFile(text: string, file: string): Sequence<Member> {
  const json = text.replace(/^\ufeff/, " ");
  const errors: ParseError[] = [];
  const node = parseTree(json, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0) throw syntaxError(json, file, true);
  if (!node) return { tail: text };
  const end = node.offset + node.length;
  const root = {
    gap: text.slice(0, node.offset),
    label: "",
    value: { text: text.slice(node.offset, end), node },
  };
  return { first: root, last: root, tail: text.slice(end) };
}

export function print(sequence: Sequence<Member>): string {
  const members = partsOf(sequence).map((member) => member.gap + member.label + textOf(member));
  return members.join("") + sequence.tail;
}

export function textOf({ value }: Member): string {
  if ("text" in value) return value.text;
  return value.isList ? `[${print(value)}]` : `{${print(value)}}`;
}

export function valueOf(member: Member): unknown {
  return getNodeValue(nodeOf(member));
}

function nodeOf(member: Member): Node {
  return ("text" in member.value && member.value.node) || assertDefined(parseTree(textOf(member)));
}

/** Opens a member's object or list for editing. Any other value gives undefined. */
export function containerIn(holder: Member): Container | undefined {
  if (!("text" in holder.value)) return holder.value;
  const { text } = holder.value;
  const { type, offset, length, children = [] } = nodeOf(holder);
  if (type !== "object" && type !== "array") return undefined;
  const slice = (from: number, to: number) => text.slice(from - offset, to - offset);
  const parent: Container = { holder, isList: type === "array", byKey: new Map(), tail: "" };
  let end = offset + 1;
  for (const child of children) {
    const [key, node = child] = child.type === "property" ? assertDefined(child.children) : [];
    const gap = slice(end, child.offset);
    end = node.offset + node.length;
    const value = { text: slice(node.offset, end), node };
    addMember(parent, { gap, key: key?.value, label: slice(child.offset, node.offset), value });
  }
  parent.tail = slice(end, offset + length - 1);
  holder.value = parent;
  return parent;
}

function addMember(parent: Container, member: Member): void {
  member.parent = parent;
  appendPart(parent, member);
  if (member.key !== undefined)
    parent.byKey.set(member.key, [...(parent.byKey.get(member.key) ?? []), member]);
}

export function styleOf(text: string): Style {
  const unit = /\n([ \t]+)"/.exec(text)?.[1] ?? (/^\{[ \t]*\S.*\}$/.test(text.trim()) ? "" : "  ");
  return { unit, newline: text.includes("\r\n") ? "\r\n" : "\n" };
}

/** The indentation of the line on which a member's value starts. */
export function indentOf(start: Member): string {
  let line = start.gap + start.label;
  for (let member = start; !line.includes("\n"); ) {
    const before = member.previous ?? member.parent?.holder;
    if (!before) break;
    // Before a container's first member there is only the bracket, and either kind will do here.
    line = before.gap + before.label + (member.previous ? textOf(before) : "{") + line;
    member = before;
  }
  return /^[ \t]*/.exec(line.slice(line.lastIndexOf("\n") + 1))?.[0] ?? "";
}

/**
 * Adds a last member, after any comments, and with a trailing comma if the one before it has one.
 * `write` gives the text of its value. It gets the indentation, or undefined if the member shares a line.
 */
export function appendMember(
  container: Container,
  key: string | undefined,
  { unit, newline }: Style,
  write: (indent: string | undefined) => string,
): void {
  const { holder, last, tail } = container;
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const add = (gap: string, indent: string | undefined, newTail: string) => {
    addMember(container, { gap, key, label, value: { text: write(indent) } });
    container.tail = newTail;
  };
  const kept = tail.trimEnd();
  if (!last && kept === "") {
    if (unit === "") return add("", undefined, "");
    const outer = indentOf(holder);
    return add(newline + outer + unit, outer + unit, newline + outer);
  }
  const space = tail.slice(kept.length);
  const indent =
    /\n([ \t]*)$/.exec(last?.gap ?? "")?.[1] ?? (space.includes("\n") ? indentOf(holder) + unit : undefined);
  const gap = kept + (indent === undefined ? " " : newline + indent);
  if (last && commaIn(tail) >= 0) add(gap, indent, `,${space}`);
  else add(last ? `,${gap}` : gap, indent, space);
}

/**
 * Takes out a member, the space before it and one comma, which exactly undoes `appendMember`. Comments
 * beside the member stay.
 */
export function removeMember(member: Member, { newline }: Style): void {
  const container = assertDefined(member.parent);
  const following = gapAfter(container, member);
  const after = withoutComma(following);
  // Without its line break, a line comment would swallow whatever follows the member on its line.
  const needsBreak = commentsIn(member.gap).at(-1)?.startsWith("//") && !/^[ \t]*\r?\n/.test(after);
  const before = needsBreak ? member.gap : member.gap.trimEnd();
  const comments = commentsIn(member.label).map((one) => ` ${one}${one.startsWith("//") ? newline : ""}`);
  removePart(
    container,
    member,
    (after === following ? withoutComma(before) : before) + comments.join("") + after,
  );
  if (member.key !== undefined) container.byKey.delete(member.key);
}

/** A gap holds only space, comments and at most one comma. */
function commaIn(gap: string): number {
  return gap.replace(/\/\/.*|\/\*[^]*?\*\//g, (comment) => " ".repeat(comment.length)).indexOf(",");
}

function withoutComma(gap: string): string {
  const at = commaIn(gap);
  return at < 0 ? gap : gap.slice(0, at) + gap.slice(at + 1);
}

/** The text may be any stretch of a file that starts between two tokens. */
export function commentsIn(text: string): string[] {
  return (
    text.match(/"(?:\\.|[^"\\])*"|\/\/.*|\/\*[^]*?\*\//g)?.filter((token) => token.startsWith("/")) ?? []
  );
}

/**
 * Rewrites plain JSON, which has no comments, to hold `value`. Whatever is unchanged keeps its exact text
 * and order, and what is new takes the file's indentation and line ends.
 */
export function editJson(text: string, value: unknown): string {
  const file = parseJsonFile(text, "JSON");
  const { unit, newline } = styleOf(text);
  assign(assertDefined(file.first), parseJson(text, "JSON"), value, 0, { unit: unit || "  ", newline });
  return print(file);
}

/** A container that changes is filled again, spaced as its first members were. */
function assign(holder: Member, old: unknown, value: unknown, depth: number, style: Style): void {
  if (isDeepStrictEqual(old, value)) return;
  const isList = Array.isArray(value);
  if (!isList && !isRecord(value)) {
    holder.value = { text: JSON.stringify(value) };
    return;
  }
  const was = containerIn(holder);
  const members = isList
    ? value.map((item): Member => ({ gap: "", label: "", value: { text: JSON.stringify(item) } }))
    : keyOrder([...(was?.byKey.keys() ?? [])], value, depth).map((key) => {
        const { label = `${JSON.stringify(key)}: `, value: written = { text: "null" } } =
          was?.byKey.get(key)?.at(-1) ?? {};
        const member = { gap: "", key, label, value: written };
        assign(member, isRecord(old) ? old[key] : undefined, value[key], depth + 1, style);
        return member;
      });
  const lineAt = (level: number) => (isList ? "" : style.newline + style.unit.repeat(level));
  const opening = was?.first?.gap ?? lineAt(depth + 1);
  const comma = was?.first?.next?.gap ?? `,${opening || " "}`;
  const container: Container = {
    holder,
    isList,
    byKey: new Map(),
    tail: was?.first ? was.tail : lineAt(depth),
  };
  for (const member of members) addMember(container, { ...member, gap: container.first ? comma : opening });
  holder.value = container.first ? container : { text: isList ? `[${opening}${container.tail}]` : "{}" };
}

/** New keys go last, but a sorted list of names stays sorted, which spares merge conflicts. */
function keyOrder(existing: string[], value: Record<string, unknown>, depth: number): string[] {
  const keys = [...new Set([...existing, ...Object.keys(value)])].filter(
    (key) => Object.hasOwn(value, key) && value[key] !== undefined,
  );
  const keepSorted = depth === 1 && isDeepStrictEqual(existing, existing.toSorted(byBytes));
  return keepSorted ? keys.toSorted(byBytes) : keys;
}
