// The text of a package that a model reads, and how much of it there is.

import type { Extension } from "./extension/read.js";
import { bodyOf } from "./frontmatter.js";
import { asText } from "./json.js";
import { skillFileName } from "./names.js";
import type { PackagePreview } from "./public-types.js";
import { isManual, type SkillFile } from "./skill-file.js";

type Cost = PackagePreview["contextCost"];

/** The texts of an extension's components, each under its path. With `id`, only that component's. */
export function extensionText({ skills, subagents, commands, rules }: Extension, id: string | null): string {
  const parts = [
    ...skills.map(({ name, path, text }) => ({
      id: `skill:${name}`,
      path: path === "." ? skillFileName : `${path}/${skillFileName}`,
      body: text,
    })),
    ...subagents.map((one) => ({ ...one, id: `subagent:${one.name}` })),
    ...commands.map((one) => ({ ...one, id: `command:${one.name}` })),
    ...rules.map((one) => ({ ...one, id: `rule:${one.name}` })),
  ];
  if (id !== null) return parts.find((part) => part.id === id)?.body ?? "";
  return parts.map(({ path, body }) => `==> ${path} <==\n${body.trim()}\n`).join("\n");
}

export function skillCost(name: string, { description, fields }: SkillFile, text: string): Cost {
  return listedCost({ name, description, fields, body: bodyOf(Buffer.from(text)) });
}

export function extensionCost({ skills, subagents, commands, rules }: Extension): Cost {
  const costs = [
    ...skills.map(({ name, skill, text }) => skillCost(name, skill, text)),
    ...[...subagents, ...commands].map(listedCost),
    ...rules.map(({ when, description = "", body }) =>
      when === "always"
        ? { always: body.length, whenUsed: 0 }
        : { always: when === "relevant" ? description.length : 0, whenUsed: body.length },
    ),
  ];
  const sum = (key: keyof Cost) => costs.reduce((total, cost) => total + cost[key], 0);
  return { always: sum("always"), whenUsed: sum("whenUsed") };
}

/** An agent lists these by name and description, unless only a person may call them. */
function listedCost(one: Pick<SkillFile, "description" | "fields"> & { name: string; body: string }): Cost {
  const { name, description = "", fields, body } = one;
  const listed = name + description + asText(fields.when_to_use ?? "");
  return { always: isManual(fields) ? 0 : listed.length, whenUsed: body.length };
}
