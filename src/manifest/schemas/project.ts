import { z } from "zod/v3";
import { formats } from "../formats.js";
import { placementChoices } from "../vocabulary.js";
import { digest, hash, powers, schemaLink, text, timeout } from "./common.js";
import { policyRules } from "./policy.js";
import { provider } from "./providers.js";

export const request = z.strictObject({
  source: text.describe("Where it comes from. A local path is relative to the project."),
  ref: text
    .optional()
    .describe(
      "For git a branch, tag, commit or `semver:<range>`; for npm a range or dist-tag. Unset: the default branch, or `latest`.",
    ),
  path: text.optional().describe("Its folder in the source. Unset: it is found by its name."),
  extension: text.optional().describe("For an extension: its name in the source or marketplace."),
  placement: z
    .enum(placementChoices)
    .optional()
    .describe(
      "For an extension: `native` keeps it whole where an agent can load it so, and `flat` takes it apart. Unset: as version 0.1.0 placed it.",
    ),
  exclude: z
    .array(text)
    .optional()
    .describe("For an extension: the components to leave out, such as `hooks` or `mcp:db`."),
  link: z
    .literal(true)
    .optional()
    .describe("For a folder: agents get the folder itself, and no bytes are pinned."),
  onDemand: z
    .boolean()
    .optional()
    .describe("For a skill: keep it out of the list that the model is always sent."),
});

const entry = request.extend({
  disabled: z.boolean().optional().describe("Keep its pin, but give it to no agent."),
});

const entryOrAmendment = entry.extend({
  source: text
    .optional()
    .describe(
      "Where it comes from. A local path is relative to the project. Unset: the entry amends a preset's.",
    ),
});

const consumer = z.strictObject({
  start: z.array(z.string()).min(1).describe("The program and arguments that start it on a generation."),
  stop: z.array(z.string()).min(1).optional().describe("The program and arguments that stop it."),
  timeoutMs: timeout.optional().describe("For each command. Default: 60000."),
  replay: z
    .enum(["never", "safe"])
    .optional()
    .describe("Whether recovery may run it again without being asked. Default: `never`."),
});

const approval = z.strictObject({
  digest: digest.describe("The bytes that were approved."),
  powers,
  entry: hash.optional().describe("The hash of its marketplace entry, if that defines a part of it."),
  components: z
    .array(text)
    .optional()
    .describe("The parts whose powers were approved. Unset: its hooks, servers, skills and commands."),
});

export const project = z
  .strictObject({
    $schema: schemaLink,
    schemaVersion: z.literal(formats.project.version).optional().describe("Unset means 1."),
    extends: z
      .array(text)
      .optional()
      .describe("The sources of its presets. A later one overrides an earlier."),
    agents: z.array(text).min(1).optional().describe("The agents that get every package."),
    copy: z.boolean().optional().describe("Give each agent a copy instead of a link."),
    vendor: z
      .boolean()
      .optional()
      .describe("Whether the skill folders are committed. Unset: git's files are left alone."),
    suggest: z
      .boolean()
      .optional()
      .describe("Tell the model, for each prompt, which of the installed skills fit it."),
    catalogs: z.array(text).optional().describe("More sources for `search` to look in."),
    packages: z.record(entryOrAmendment).optional().describe("What to install, by name."),
    approvals: z.record(approval).optional().describe("Which packages may run things with nobody asking."),
    policy: policyRules.optional().describe("What may be installed, in the form of a policy file."),
    providers: z.record(provider).optional().describe("Who supplies capabilities, besides `git` and `gh`."),
    consumers: z
      .record(consumer)
      .optional()
      .describe("What must start on a generation before it is committed."),
  })
  .describe("What a project wants: `skillpm.json`.");

/** All that a project takes from a preset's file. Approvals, providers and consumers would be grants. */
export const presetSettings = project.pick({
  extends: true,
  agents: true,
  catalogs: true,
  packages: true,
  policy: true,
});

export const personal = project
  .pick({ $schema: true, schemaVersion: true })
  .extend({
    agents: z.array(text).min(1).optional().describe("Your agents, besides the team's."),
    packages: z.record(entry).optional().describe("Your packages, as in `skillpm.json`."),
    approvals: z.record(approval).optional().describe("Your approvals of them, as in `skillpm.json`."),
    overrides: z
      .record(z.enum(["off", "on", "replaced"]))
      .optional()
      .describe(
        "The team's packages that are `off` or `on` for you, or `replaced` by your link of that name.",
      ),
  })
  .describe("What one person adds to a project: `skillpm.local.json`.");

export type PersonalSettings = z.infer<typeof personal>;
export type Override = NonNullable<PersonalSettings["overrides"]>[string];
export type Entry = z.infer<typeof entryOrAmendment>;
export type PresetSettings = z.infer<typeof presetSettings>;
export type Request = z.infer<typeof request>;
export type DeclaredConsumer = z.infer<typeof consumer>;
export type Approval = z.infer<typeof approval>;
export type Settings = z.infer<typeof project>;
