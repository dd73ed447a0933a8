// What `list` says of a name that is in both scopes must be what the agent does.
import { expect } from "vitest";
import { sandbox } from "../sandbox.js";
import { install, withPlugin } from "./ways.js";

const twin = (scope) => `---\nname: twin\ndescription: The ${scope} twin.\n---\nBody.\n`;

async function predicted({ project }, agent, name) {
  const { namesakes } = await project.json("list");
  return namesakes.find((one) => one.name === name)?.uses[agent.id];
}

/** With `folder`, the global skill is written there by hand. */
export async function expectSkillWinner(agent, folder) {
  const box = sandbox();
  const place = { ...box, project: box.repo("team") };
  const source = (scope) => box.folder(scope, { "SKILL.md": twin(scope) }).path;
  if (folder) box.home.write({ [`${folder}/twin/SKILL.md`]: twin("global") });
  else await place.project.ok("install", source("global"), "-g", "-a", agent.id);
  await place.project.ok("install", source("project"), "-a", agent.id);
  await agent.trust(place);
  const seen = async () =>
    (await agent.ask(place)).text.match(/(?<=The )\w+(?= twin)|\/twin\/SKILL\.md\)/g) ?? [];
  // Codex names a skill's file in place of its description.
  const found = await seen();
  const uses = await predicted(place, agent, "twin");
  if (uses === "both") expect(found).toHaveLength(2);
  else expect(found).toEqual([uses === "either" ? expect.any(String) : uses]);
  if (!folder) return;
  await place.project.ok("remove", "twin");
  expect(await seen(), `it reads ${folder}`).toHaveLength(1);
}

export async function expectExtensionWinner(agent, files, placement) {
  const place = withPlugin(files);
  const flags = ["--placement", placement, "--exclude", "mcp:db"];
  for (const scope of ["global", "project"]) {
    place.plugin.commit({ "shared/notes.md": scope });
    await install(agent, place, place.plugin, ...flags, ...(scope === "global" ? ["-g"] : []));
  }
  await agent.trust(place);
  const ran = (await agent.ask(place)).text.match(/(?<=The shell hook found: root=)\w+/g);
  const uses = await predicted(place, agent, "vault");
  expect(ran.toSorted()).toEqual(uses === "both" ? ["global", "project"] : [uses]);
}
