// Skills on demand and suggestions, as an agent's model is sent them.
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
  "listed/SKILL.md": written("always-listed", "Stay in the list."),
};

export const fitting = "Write a Terraform module for an AWS VPC.";

/** A project with two skills on demand and one in the list, on a machine that has skillpm on its PATH. */
export async function withOnDemand(agent, ...flags) {
  const box = sandbox();
  const launcher = executable(`#!/bin/sh\nexec "${process.execPath}" "${command}" "$@"\n`);
  const env = { ...box.env, PATH: `${box.folder("bin", { skillpm: launcher }).path}:${box.env.PATH}` };
  const place = { ...box, env, project: box.repo("team") };
  const { url } = box.repo("up", files);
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
