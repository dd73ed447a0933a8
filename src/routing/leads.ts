import { assertDefined, groupBy } from "../platform/collections.js";
import { type Agent, byKey, type Entry, keyOf, ownSkillKeys, type Skill, type Workflow } from "./entry.js";
import { createOwnership } from "./ownership.js";
import { createRanker } from "./score.js";

/**
 * Picks one agent, the lead, for each skill and path. A choice is needed because several agents may refer to
 * one skill, and several skills may own one path.
 */
interface Leads {
  ofSkill: ReadonlyMap<Skill, Agent>;
  ofPaths(paths: readonly string[]): Map<string, Agent>;
  ofWorkflow(workflow: Workflow): { skill: Skill; agent: Agent }[];
}

export function findLeads(skills: readonly Skill[], agents: readonly Agent[]): Leads {
  const rank = createRanker(agents);
  /** The agent among `choices` that scores highest for the text, or the first if none scores. */
  function bestOf(choices: readonly Agent[], text: string): Agent {
    const offered = new Set<Entry>(choices);
    const best = offered.size > 1 ? rank(text).find(({ entry }) => offered.has(entry)) : undefined;
    return assertDefined(choices.find((agent) => agent === best?.entry) ?? choices[0]);
  }
  const references = groupBy(
    agents.flatMap((agent) => agent.skills.map((name) => ({ agent, key: keyOf(name) }))),
    ({ key }) => key,
  );
  const skillsByKey = byKey(skills);
  function leadOf(skill: Skill | undefined, hint = ""): Agent | undefined {
    const choices = skill && references.get(keyOf(skill.name))?.map(({ agent }) => agent);
    return skill && choices && bestOf(choices, `${skill.name} ${skill.description} ${hint}`);
  }

  const ofSkill = new Map<Skill, Agent>();
  for (const skill of skills) {
    // A spoke that no agent refers to gets the lead of the skill that owns it.
    const agent = leadOf(skill) ?? leadOf(skillsByKey.get(keyOf(skill.contract.owner_family ?? "")));
    if (agent) ofSkill.set(skill, agent);
  }
  const ownersOf = createOwnership([...ofSkill.keys()]);
  return {
    ofSkill,
    ofPaths(paths) {
      const owned = paths
        .map((path) => ({
          path,
          choices: [...new Set(ownersOf(path).map((skill) => assertDefined(ofSkill.get(skill))))],
        }))
        .filter(({ choices }) => choices.length > 0)
        .toSorted((left, right) => left.choices.length - right.choices.length);
      // Where there is a choice, paths in different top-level folders go to different agents.
      const surfaces = new Map<Agent, string>();
      const leads = new Map<string, Agent>();
      for (const { path, choices } of owned) {
        const [surface = ""] = path.split("/", 1);
        const free = choices.filter((agent) => (surfaces.get(agent) ?? surface) === surface);
        const agent = bestOf(free.length > 0 ? free : choices, path);
        if (!surfaces.has(agent)) surfaces.set(agent, surface);
        leads.set(path, agent);
      }
      return leads;
    },
    ofWorkflow: (workflow) =>
      [...new Set(ownSkillKeys(workflow))].flatMap((key) => {
        const skill = skillsByKey.get(key);
        const agent = skill && (leadOf(skill, workflow.name) ?? ofSkill.get(skill));
        return skill && agent ? { skill, agent } : [];
      }),
  };
}
