import { skills } from "./files.js";
import { sandbox } from "./sandbox.js";

export const presetFile = (settings) => ({ "skillpm.json": JSON.stringify(settings) });

/** A repository of skills, and a preset at v1.0.0 that gives two of them. `release` publishes its next version. */
export function withPreset(more = {}) {
  const box = sandbox();
  const up = box.repo("up", skills(["a", "b", "c", "d"]));
  const giving = (...names) =>
    Object.fromEntries(names.map((name) => [name, { source: up.url, path: `skills/${name}` }]));
  const settings = { agents: ["claude-code"], packages: giving("a", "b"), ...more };
  const standards = box.repo("standards").release("v1.0.0", presetFile(settings));
  const release = (tag, changes) => standards.release(tag, presetFile({ ...settings, ...changes }));
  return { ...box, up, standards, giving, release, preset: `${standards.url}#semver:^1` };
}
