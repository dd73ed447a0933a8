// The ways in which a plugin gets to an agent. Each gives a place to start the agent in.
import { sandbox } from "../sandbox.js";

/** A sandbox whose project is a repository, with the plugin in a repository beside it. */
export function withPlugin(files) {
  const box = sandbox();
  return { ...box, project: box.repo("team"), plugin: box.repo("vault", files) };
}

export const install = (agent, { project }, plugin, ...flags) =>
  project.ok("install", plugin.url, "-e", "*", "-a", agent.id, "--allow", "all", "--trust", ...flags);

/** The agent's own loading is the reference for the other ways. */
export async function own(agent, files) {
  const place = withPlugin(files);
  await agent.trust(place);
  return agent.loadOwn(place, place.plugin, "vault");
}

export async function installed(agent, files, ...flags) {
  const place = withPlugin(files);
  await install(agent, place, place.plugin, ...flags);
  await agent.trust(place);
  return place;
}

/** A teammate's clone of all that git takes. The first project is deleted, so that no path into it can work. */
export async function cloned(agent, files, ...flags) {
  const first = withPlugin(files);
  await install(agent, first, first.plugin, ...flags);
  first.project.commit();
  const place = { ...first, project: first.project.clone("a clone") };
  first.project.write({ ".": null });
  await place.project.ok("install", "--frozen", "--trust");
  await agent.trust(place);
  return place;
}

/** Rows for `test.each`: a title, and a function that takes the agent and the plugin's files. */
export function waysOf(placement) {
  const way =
    (how, ...flags) =>
    (agent, files) =>
      how(agent, files, "--placement", placement, ...flags);
  return [
    [`${placement}, in a project`, way(installed)],
    [`${placement}, in a fresh clone`, way(cloned)],
    [`${placement}, with -g`, way(installed, "-g")],
    [`${placement}, with --copy`, way(installed, "--copy")],
  ];
}

export const byItself = ["loaded by the agent itself", own];

/** The fewer ways that the slower agents are tried in. */
export const mainWays = [waysOf("native")[0], waysOf("native")[2], waysOf("flat")[0]];
