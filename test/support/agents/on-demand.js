// Skills on demand and suggestions, as an agent's model is sent them.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { executable } from "../files.js";
import { command, sandbox } from "../sandbox.js";

const written = (name, description) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nThe body of ${name}.\n`;

const files = {
  "terraform/SKILL.md": written(
    "terraform-modules",
    "Write Terraform modules for AWS networks, such as a VPC.",
  ),
  "ledger/SKILL.md": written("Ledger_Audit", "Reconcile invoices with a bookkeeping ledger."),
  "ledger/agents/openai.yaml": "interface:\n  display_name: Ledger\n",
  // Claude Code also loads such a folder as a plugin.
  "ledger/.claude-plugin/plugin.json": '{ "name": "ledger", "skills": ["./"] }',
  "listed/SKILL.md": written("always-listed", "Stay in the list."),
};

export const fitting = "Write a Terraform module for an AWS VPC.";

/** An empty project, on a machine that has skillpm on its PATH. */
function withCommand() {
  const box = sandbox();
  const launcher = executable(`#!/bin/sh\nexec "${process.execPath}" "${command}" "$@"\n`);
  const env = { ...box.env, PATH: `${box.folder("bin", { skillpm: launcher }).path}:${box.env.PATH}` };
  return { ...box, env, project: box.repo("team") };
}

/** A project with some skills on demand, and one in the list. */
export async function withOnDemand(agent, ...flags) {
  const place = withCommand();
  const { url } = place.repo("up", files);
  const install = (...words) => place.project.ok("install", url, ...words, "-a", agent.id, ...flags);
  await install("-s", "always-listed");
  await install("-s", "terraform-modules", "ledger-audit", "--on-demand", "--suggest");
  await agent.trust(place);
  return place;
}

/** The model is sent nothing of the skills on demand, until a prompt fits one. */
export async function expectSuggestions(agent, place) {
  // Gemini CLI and Qwen Code draw the project's folders, whatever those hold.
  const sentFor = async (prompt) => (await agent.ask(place, { prompt })).opening.replace(/─.*/g, "");
  const idle = await sentFor("hello");
  expect.soft(idle).toContain("always-listed");
  expect.soft(idle).not.toMatch(/terraform-modules|ledger.audit|skillpm-route/i);
  const opening = await sentFor(fitting);
  expect.soft(opening).toContain("/.agents/on-demand/terraform-modules/SKILL.md");
  expect.soft(opening).not.toMatch(/ledger.audit/i);
}

/** Puts all of a repository's skills on demand, and prints how many characters that adds to the first request. */
export async function expectLittleCost(agent, repository) {
  const place = withCommand();
  await agent.trust(place);
  const sizes = async () => [
    (await agent.ask(place, { prompt: "hello" })).opening,
    (await agent.ask(place, { prompt: fitting })).opening,
  ];
  // Claude Code tells its model what git sees as changed, so both requests are made from a clean tree.
  place.project.commit();
  const before = await sizes();
  const { href } = pathToFileURL(resolve(repository));
  const flags = ["--all", "--on-demand", "--suggest", "--allow", "all", "--files-only"];
  await place.project.ok("install", href, "-a", agent.id, ...flags);
  place.project.commit();
  const after = await sizes();
  const [idle, fit] = after.map((text, at) => text.length - before[at].length);
  const named = [...after[1].matchAll(/on-demand\/([^/]+)\/SKILL\.md/g)].map(([, name]) => name);
  console.log(
    `${agent.id}, ${repository}: ${idle} more for "hello", and ${fit} for "${fitting}", naming: ${named.join(" ")}`,
  );
  expect(idle).toBeLessThanOrEqual(1500);
  expect(fit).toBeLessThan(4000);
}
