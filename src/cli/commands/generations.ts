import type { GenerationSummary } from "../../operations/generations.js";
import { firstFew } from "../../platform/errors.js";
import { defineCommand, generationArgument } from "../define.js";
import { renderRecord } from "../render.js";
import { type Flags, run } from "../run.js";
import { counted, table } from "../text.js";

export const generations = () =>
  defineCommand("generations", "show the states that rollback can go to", [
    ["generations", "* marks the active one"],
    ["generations 3", "each package's source, digest, signer, approvals and capabilities"],
  ])
    .addArgument(generationArgument("[number]", "show this one's whole record"))
    .action((generation: number | undefined, flags: Flags) =>
      run(
        flags,
        async (call) =>
          (await import("../../operations/generations.js")).generations({ ...call, generation }),
        (result) => [
          ...render(result.generations),
          ...(generation === undefined ? [] : result.generations.flatMap(renderRecord)),
        ],
      ),
    );

function render(all: readonly GenerationSummary[]): string[] {
  if (all.length === 0) return ["No generations yet."];
  return table(
    all.map((generation) => {
      const { number, active, time, command, baseline, filesOnly, packages } = generation;
      const origin = command + (filesOnly ? " --files-only" : "");
      const parent = all.find((other) => other.number === generation.parent);
      return [
        active ? "*" : "",
        String(number),
        time.replace(/\.\d+/, ""),
        baseline ? `baseline, at ${origin}` : origin,
        counted(packages.length, "package"),
        parent ? changesSince(parent, generation) : "",
      ];
    }),
  );
}

function changesSince(parent: GenerationSummary, generation: GenerationSummary): string {
  const [before, after] = [digestsOf(parent), digestsOf(generation)];
  const changes = [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => (before.has(name) ? (after.has(name) ? "~" : "-") : "+") + name);
  return firstFew(changes, 4).join(" ");
}

function digestsOf({ packages }: GenerationSummary): Map<string, string> {
  return new Map(packages.map(({ name, digest }) => [name, digest]));
}
