import { assertDefined, groupBy, memoised } from "../../platform/collections.js";
import { canonicalJson, invalidFile } from "../json.js";
import type { Container, Member, Style } from "../json-edit.js";
import {
  appendMember,
  commentsIn,
  containerIn,
  indentOf,
  parseJsonFile,
  print,
  removeMember,
  styleOf,
  textOf,
  valueOf,
} from "../json-edit.js";
import { partsOf, type Sequence } from "../sequence.js";
import type { Batch, ConfigSyntax, Item, Slot } from "./entries.js";
import { itemOf } from "./entries.js";

/** JSON with comments and trailing commas. A removal exactly undoes the matching addition. */
export const jsonSyntax: ConfigSyntax = {
  read(text, file) {
    const tree = parseJsonFile(text, file);
    return (slot) => {
      const member = pathTo(tree, slot, file)[slot.keys.length];
      if (!member) return [];
      return (slot.isList ? partsOf(opened(member)) : [member]).map(itemIn);
    };
  },

  edit(old, batch) {
    const { file, seed, blanks, additions } = batch;
    if (old === null && additions.length === 0) return null;
    let tree = parseJsonFile(old ?? `${seed}\n`, file);
    const needsSeed = !tree.first && additions.length > 0;
    if (needsSeed) tree = parseJsonFile(tree.tail + (/\/\/.*$/.test(tree.tail) ? "\n" : "") + seed, file);
    addAll(tree, batch);
    // The seed is skillpm's own text, so the last removal must not restore it.
    if (old === null) delete blanks[""];
    else if (needsSeed) blanks[""] = "";
    return removeAll(tree, batch);
  },
};

function addAll(tree: Sequence<Member>, { file, seed, blanks, additions }: Batch): void {
  let style = styleOf(print(tree));
  for (const { item, ...slot } of additions) {
    const { keys, isList } = slot;
    const path = pathTo(tree, slot, file);
    const [depth, member] = [path.length - 1, assertDefined(path.at(-1))];
    const styleStays = startsIndented(tree) || (style.unit === "" && item.text === undefined);
    if (!isList && depth === keys.length) {
      member.value = { text: written(item, style.unit ? indentOf(member) : undefined, style) };
    } else {
      for (let length = depth + 1; length <= keys.length; length++) delete blanks[placeOf(keys, length)];
      if (isBlank(member, seed)) blanks[placeOf(keys, depth)] = textOf(member);
      const inner = { keys: keys.slice(depth + 1), isList: isList && depth < keys.length };
      appendMember(opened(member), keys[depth], style, (indent) => nested(inner, item, indent, style));
    }
    if (!styleStays) style = styleOf(print(tree));
  }
}

/**
 * A file's style is that of its first indented key. If that is the very first key, as it is in nearly every
 * file, no edit can change the style, and it need not be read again.
 */
function startsIndented({ first }: Sequence<Member>): boolean {
  return /\n[ \t]+$/.test(opened(assertDefined(first)).first?.gap ?? "");
}

function removeAll(tree: Sequence<Member>, { file, seed, blanks, removals }: Batch): string | null {
  const style = styleOf(print(tree));
  const byHash = memoised((list: Member) => groupBy(partsOf(opened(list)), (one) => itemIn(one).hash));
  for (const { hash, ...slot } of removals) {
    const path = pathTo(tree, slot, file);
    const found = path[slot.keys.length];
    const member = found && slot.isList ? byHash(found).get(hash)?.pop() : found;
    if (!member || (!slot.isList && itemIn(member).hash !== hash)) continue;
    removeMember(member, style);
    // A container that is now empty gets back the text that it had, or goes if skillpm made it.
    for (const [depth, holder] of [...path.entries()].toReversed()) {
      if (holder === member) continue;
      if (!isBlank(holder, seed)) break;
      const blank = blanks[placeOf(slot.keys, depth)];
      delete blanks[placeOf(slot.keys, depth)];
      if (blank !== undefined) holder.value = { text: blank };
      if (depth === 0) return blank !== undefined || commentsIn(print(tree)).length > 0 ? print(tree) : null;
      if (blank !== undefined) break;
      removeMember(holder, style);
    }
  }
  return print(tree);
}

/** The top-level value, and then the value of each key in turn for as long as there is one. */
function pathTo(tree: Sequence<Member>, { keys, isList }: Slot, file: string): Member[] {
  const path: Member[] = [];
  for (let member = tree.first; member; ) {
    const key = keys[path.length];
    const subject = keys.slice(0, path.length).join(".") || "the top level";
    path.push(member);
    if (key === undefined) {
      if (isList && !containerIn(member)?.isList) throw invalidFile(file, `: ${subject} must be a list`);
      break;
    }
    const container: Container | undefined = containerIn(member);
    if (!container || container.isList) throw invalidFile(file, `: ${subject} must be an object`);
    const members: Member[] = container.byKey.get(key) ?? [];
    if (members.length > 1) throw invalidFile(file, `: "${key}" is given twice`, "Keep one.");
    member = members[0];
  }
  return path;
}

/** For a member that `pathTo` has found to be an object or a list. */
function opened(member: Member): Container {
  return assertDefined(containerIn(member));
}

function itemIn(member: Member): Item {
  const text = textOf(member);
  return { ...itemOf(valueOf(member), commentsIn(text)), text };
}

function placeOf(keys: readonly string[], depth: number): string {
  return keys.slice(0, depth).join("/");
}

/** Whether a container has no comments and no members. The top level may also hold just the seed. */
function isBlank(holder: Member, seed: string): boolean {
  const isSeed = () => !holder.parent && canonicalJson(valueOf(holder)) === canonicalJson(JSON.parse(seed));
  return (!opened(holder).first || isSeed()) && commentsIn(textOf(holder)).length === 0;
}

/** The item's text, inside the containers that lead to its slot. `indent` is undefined within a line. */
function nested({ keys, isList }: Slot, item: Item, indent: string | undefined, style: Style): string {
  const [key, ...rest] = keys;
  if (key === undefined && !isList) return written(item, indent, style);
  const deeper = indent === undefined ? undefined : indent + style.unit;
  const lineAt = (width: string | undefined) => (width === undefined ? "" : style.newline + width);
  const lines = (inner: string) => lineAt(deeper) + inner + lineAt(indent);
  return key === undefined
    ? `[${lines(written(item, deeper, style))}]`
    : `{${lines(`${JSON.stringify(key)}: ${nested({ keys: rest, isList }, item, deeper, style)}`)}}`;
}

function written({ text, value }: Item, indent: string | undefined, { unit, newline }: Style): string {
  if (text !== undefined) return text;
  if (indent === undefined) return JSON.stringify(value);
  return JSON.stringify(value, undefined, unit).replaceAll("\n", newline + indent);
}
