// The files of a `.codex` folder, and a prompt hook's input: only the fields that `route` reads.

import { z } from "zod/v3";
import { count, open } from "./common.js";

const line = (meaning: string) => z.string().nullish().describe(meaning);
const lines = (meaning: string) => z.array(z.string()).optional().describe(meaning);

const bundle = () => open({ commands: lines("Commands."), tests: lines("More commands.") });

const skillContract = open({
  description: line("Used if SKILL.md has none."),
  owner_family: line("The skill that owns it. If that is another skill, this one is its spoke."),
  primary_scope: line("Scored."),
  task_types: lines("Scored."),
  adjacent_skills: lines("Scored."),
  owned_paths: lines("Files and folders, from the project's root."),
  required_reads: lines("Paths to read first."),
  required_commands: lines("Commands to run."),
  verification_bundles: z.array(bundle()).optional().describe("What proves the work."),
  handoff_targets: lines("Entries to pass work on to."),
  common_failures: lines("Added to those of its workflows."),
  risk_tags: lines("Shown in the briefing."),
  delegation_policy: z
    .union([z.array(z.string()), z.record(z.unknown())])
    .optional()
    .describe("A list is conditions for the caller to judge. It allows nothing."),
}).describe("`skill.json`, beside a SKILL.md.");

const delegationPolicy = open({
  auto_spawn_read_only_evidence_lanes: z.boolean().optional().describe("True allows delegation."),
  phase_checkpoints: lines("The phases in which it does. Default: both."),
  parent_only_actions: lines("More actions that stay with the parent."),
  lanes: z
    .record(
      open({
        agent: z.string().describe("An agent's name."),
        reasoning_effort: line("Wins over the agent's own."),
      }),
    )
    .optional()
    .describe("Agents by topic, as in `ci/deploy`."),
});

const workflow = open({
  id: line("Its name. Default: its folder's."),
  title: line("Scored."),
  description: line("Scored."),
  goal: line("Scored, and shown if there is no description."),
  task_type: line("Scored."),
  deliverables: lines("Scored, and shown in the briefing."),
  affected_surfaces: lines("Scored."),
  owner_skill: line("The skill that owns it."),
  default_spoke: line("The narrower skill to start with."),
  required_reads: lines("Paths to read first."),
  required_commands: lines("Commands to run."),
  verification_bundle: bundle().optional().describe("What proves the work."),
  impact_fields: lines("What to report at the end."),
  handoff_chain: lines("Entries to pass work on to."),
  common_failures: lines("Shown in the briefing."),
  delegation_policy: delegationPolicy.optional(),
}).describe("`workflow.json`, beside a PLAYBOOK.md.");

const agent = open({
  name: line("Default: its file's."),
  description: line("Scored."),
  developer_instructions: z.string().describe("Also gives its skills and priorities."),
  nickname_candidates: lines("Scored."),
  model_reasoning_effort: line("Its reasoning effort."),
  default_reasoning_effort: line("Used if that is unset."),
  sandbox_mode: line("Any but `read-only` keeps it from being an evidence lane."),
}).describe("A Codex agent's TOML file.");

const codexConfig = open({
  agents: open({
    max_threads: count.optional().describe("The most lanes at once. Default: 6."),
    max_depth: count.optional().describe("0 forbids delegation; above 1 a lane may delegate. Default: 1."),
  }).optional(),
}).describe("Codex's `config.toml`.");

const promptHook = open({
  prompt: z.string(),
  cwd: z.string().nullish(),
  hook_event_name: z.string().nullish(),
}).describe("What an agent gives its prompt hook.");

export const routingSchemas = { skillContract, workflow, agent, codexConfig, promptHook };
