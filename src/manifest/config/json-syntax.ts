import { getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser";
import { assertDefined } from "../../platform/collections.js";
import { canonicalJson, invalidFile, syntaxError } from "../json.js";
import type { ConfigSyntax, Item } from "./entries.js";
import { itemOf } from "./entries.js";

/** JSON with comments and trailing commas. Each insertion is one that the matching removal undoes exactly. */
export const jsonSyntax: ConfigSyntax = {
  read(text, file) {
    const root = rootOf(text, file);
    return (keys, isList) => {
      const node = root && pathTo(root, keys, isList, file)[keys.length];
      return (isList ? (node?.children ?? []) : node ? [node] : []).map((one) => ({
        ...itemOf(getNodeValue(one), commentsIn(textOf(text, one))),
        text: textOf(text, one),
      }));
    };
  },

  put({ text: old, file, keys, seed, blanks }, item, isList) {
    const hadRoot = old !== null && rootOf(old, file) !== undefined;
    const text = hadRoot ? old : old === null ? `${seed}\n` : old + (/\/\/.*$/.test(old) ? "\n" : "") + seed;
    const nodes = pathTo(assertDefined(rootOf(text, file)), keys, isList, file);
    const [depth, node] = [nodes.length - 1, assertDefined(nodes.at(-1))];
    const style = styleOf(text);
    if (!isList && depth === keys.length) {
      return splice(
        text,
        node.offset,
        endOf(node),
        item.text ?? render(item.value, indentAt(text, node.offset), style),
      );
    }
    for (let length = depth + 1; length <= keys.length; length++)
      delete blanks[keys.slice(0, length).join("/")];
    if (old === null) delete blanks[""];
    else if (isBlank(text, node, depth === 0 ? seed : undefined))
      blanks[keys.slice(0, depth).join("/")] = hadRoot ? textOf(text, node) : "";
    return insert(text, node, style, (indent) => member(keys.slice(depth), item, isList, indent, style));
  },

  drop({ text: old, file, keys, seed, blanks }, index) {
    let text = assertDefined(old);
    const nodesOf = (length: number) =>
      pathTo(
        assertDefined(rootOf(text, file)),
        keys.slice(0, length),
        index !== undefined && length === keys.length,
        file,
      );
    const entry = assertDefined(nodesOf(keys.length).at(-1));
    text = remove(text, assertDefined(index === undefined ? entry.parent : entry.children?.[index]));
    for (let depth = index === undefined ? keys.length - 1 : keys.length; ; depth--) {
      const node = assertDefined(nodesOf(depth).at(-1));
      if (!isBlank(text, node, depth === 0 ? seed : undefined)) return text;
      const place = keys.slice(0, depth).join("/");
      const blank = blanks[place];
      delete blanks[place];
      if (blank !== undefined) return splice(text, node.offset, endOf(node), blank);
      if (depth === 0) return commentsIn(text).length > 0 ? text : null;
      text = remove(text, assertDefined(node.parent));
    }
  },
};

interface Style {
  /** Empty for a file on one line. */
  unit: string;
  newline: string;
}

function styleOf(text: string): Style {
  const unit = /\n([ \t]+)"/.exec(text)?.[1] ?? (/^\s*\{.*\S.*\}\s*$/.test(text) ? "" : "  ");
  return { unit, newline: text.includes("\r\n") ? "\r\n" : "\n" };
}

/** Undefined for a file that holds no value yet. */
function rootOf(text: string, file: string): Node | undefined {
  const json = text.replace(/^\ufeff/, " ");
  const errors: ParseError[] = [];
  const root = parseTree(json, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0) throw syntaxError(json, file, true);
  return root;
}

/** The root, and the value of each key in turn for as long as there is one. */
function pathTo(root: Node, keys: readonly string[], isList: boolean, file: string): Node[] {
  const nodes = [root];
  for (let node: Node | undefined = root; node; ) {
    const depth = nodes.length - 1;
    const subject = keys.slice(0, depth).join(".") || "the top level";
    if (depth === keys.length) {
      if (isList && node.type !== "array") throw invalidFile(file, `: ${subject} must be a list`);
      break;
    }
    if (node.type !== "object") throw invalidFile(file, `: ${subject} must be an object`);
    const members: Node[] = (node.children ?? []).filter(
      ({ children }) => children?.[0]?.value === keys[depth],
    );
    if (members.length > 1) throw invalidFile(file, `: "${keys[depth]}" is given twice`, "Keep one.");
    node = members[0]?.children?.[1];
    if (node) nodes.push(node);
  }
  return nodes;
}

function isBlank(text: string, node: Node, seed: string | undefined): boolean {
  const isBare =
    node.children?.length === 0 ||
    (seed !== undefined && canonicalJson(getNodeValue(node)) === canonicalJson(JSON.parse(seed)));
  return isBare && commentsIn(textOf(text, node)).length === 0;
}

/** The item, inside the containers that are missing. `indent` is undefined within a line. */
function member(
  keys: readonly string[],
  item: Item,
  isList: boolean,
  indent: string | undefined,
  style: Style,
): string {
  const [key, ...rest] = keys;
  const value = () => item.text ?? render(item.value, indent, style);
  if (key === undefined) return value();
  if (rest.length === 0 && !isList) return `${JSON.stringify(key)}: ${value()}`;
  const deeper = indent === undefined ? undefined : indent + style.unit;
  const lineAt = (width: string | undefined) => (width === undefined ? "" : style.newline + width);
  const inner = lineAt(deeper) + member(rest, item, isList, deeper, style) + lineAt(indent);
  return `${JSON.stringify(key)}: ${rest.length === 0 ? `[${inner}]` : `{${inner}}`}`;
}

function render(value: unknown, indent: string | undefined, { unit, newline }: Style): string {
  return JSON.stringify(value, undefined, indent === undefined ? "" : unit).replaceAll(
    "\n",
    newline + (indent ?? ""),
  );
}

/** Adds a last child, after any comments, and with a trailing comma if the one before it has one. */
function insert(
  text: string,
  container: Node,
  style: Style,
  make: (indent: string | undefined) => string,
): string {
  const [open, close] = [container.offset + 1, endOf(container) - 1];
  const end = open + text.slice(open, close).trimEnd().length;
  const outer = indentAt(text, container.offset);
  const last = container.children?.at(-1);
  if (end === open) {
    const indent = outer + style.unit;
    return splice(
      text,
      open,
      close,
      style.unit ? style.newline + indent + make(indent) + style.newline + outer : make(undefined),
    );
  }
  const onItsOwnLine = last && /\n[ \t]*$/.test(text.slice(open, last.offset));
  const indent = onItsOwnLine
    ? indentAt(text, last.offset)
    : text.slice(end, close).includes("\n")
      ? outer + style.unit
      : undefined;
  const hasTrailingComma = last && commaIn(text, endOf(last), close) !== undefined;
  const added = splice(
    text,
    end,
    end,
    (indent === undefined ? " " : style.newline + indent) + make(indent) + (hasTrailingComma ? "," : ""),
  );
  return last && !hasTrailingComma ? splice(added, endOf(last), endOf(last), ",") : added;
}

/** Takes out a child, the space before it, and one comma. Comments beside it stay. */
function remove(text: string, child: Node): string {
  const container = assertDefined(child.parent);
  const siblings = assertDefined(container.children);
  const index = siblings.indexOf(child);
  const previous = siblings[index - 1];
  const after = commaIn(text, endOf(child), siblings[index + 1]?.offset ?? endOf(container) - 1);
  const gap = text.slice(previous ? endOf(previous) : container.offset + 1, child.offset);
  const rest = after === undefined ? text : splice(text, after, after + 1, "");
  // What follows on its line must not end up inside a line comment.
  const keepsSpace =
    commentsIn(gap).at(-1)?.startsWith("//") && !/^[ \t]*\r?\n/.test(rest.slice(endOf(child)));
  const value = child.type === "property" ? child.children?.[1] : undefined;
  const notes = value ? commentsIn(text.slice(child.offset, value.offset)) : [];
  const kept = notes.map((note) => ` ${note}${note.startsWith("//") ? styleOf(text).newline : ""}`).join("");
  const removed = splice(
    rest,
    child.offset - (keepsSpace ? 0 : gap.length - gap.trimEnd().length),
    endOf(child),
    kept,
  );
  const before = previous && after === undefined ? commaIn(text, endOf(previous), child.offset) : undefined;
  return before === undefined ? removed : splice(removed, before, before + 1, "");
}

/** Between two children there is only space, comments and a comma. */
function commaIn(text: string, from: number, to: number): number | undefined {
  const at = text
    .slice(from, to)
    .replace(/\/\/.*|\/\*[^]*?\*\//g, (comment) => " ".repeat(comment.length))
    .indexOf(",");
  return at < 0 ? undefined : from + at;
}

/** Works on any stretch that starts between two tokens, whole value or not. */
function commentsIn(text: string): string[] {
  return (
    text.match(/"(?:\\.|[^"\\])*"|\/\/.*|\/\*[^]*?\*\//g)?.filter((token) => token.startsWith("/")) ?? []
  );
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function splice(text: string, from: number, to: number, inserted: string): string {
  return text.slice(0, from) + inserted + text.slice(to);
}

function textOf(text: string, node: Node): string {
  return text.slice(node.offset, endOf(node));
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
