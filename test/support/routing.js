const json = (value) => JSON.stringify(value, null, 2);

/** A skill with only a name and a description, in the folder that most agents read. */
export const plainSkill = (
  name,
  description,
  { root = ".agents/skills", more = "", body = `Body of ${name}.\n` } = {},
) => ({
  [`${root}/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: ${description}\n${more}---\n${body}`,
});

export const codexSkill = (name, description, contract = {}, body) => ({
  ...plainSkill(name, description, { root: ".codex/skills", body }),
  [`.codex/skills/${name}/skill.json`]: json({ id: name, ...contract }),
});

export const workflow = (name, contract = {}, playbook = `Playbook of ${name}.\n`) => ({
  [`.codex/workflows/${name}/workflow.json`]: json({ id: name, ...contract }),
  [`.codex/workflows/${name}/PLAYBOOK.md`]: playbook,
});

export function agent(name, description, { skills = [], priorities = [], ...fields } = {}) {
  const list = (title, items) =>
    items.length > 0 ? `\n${title}:\n${items.map((item) => `- ${item}\n`).join("")}` : "";
  const head = Object.entries({ name, description, sandbox_mode: "read-only", ...fields })
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join("");
  const text = `Act as ${name}.\n${list("Use these skills", skills)}${list("Priorities", priorities)}`;
  return { [`.codex/agents/${name}.toml`]: `${head}developer_instructions = """\n${text}"""\n` };
}

/** A small `.codex` folder in which nothing is wrong. */
export const shop = () => ({
  "docs/server.md": "",
  "docs/billing.md": "",
  "docs/refunds.md": "",
  ".codex/config.toml": "[agents]\nmax_threads = 4\nmax_depth = 1\n",
  ...codexSkill("server", "Use for HTTP handlers and middleware.", {
    owner_family: "server",
    owned_paths: ["server"],
    required_reads: ["docs/server.md", "docs/refunds.md"],
    required_commands: ["make lint", "make server"],
    verification_bundles: [{ commands: ["make test"], tests: ["make smoke"] }],
    handoff_targets: ["billing", "storefront"],
    risk_tags: ["downtime"],
  }),
  ...codexSkill("billing", "Use for invoices, taxes and card payments.", {
    owner_family: "server",
    owned_paths: ["server/billing"],
    required_reads: ["docs/billing.md", "docs/server.md"],
    required_commands: ["make ledger"],
    verification_bundles: [{ commands: ["make reconcile", "make test"] }],
    handoff_targets: ["server"],
    common_failures: ["rounding cents"],
  }),
  ...codexSkill("storefront", "Use for pages, styling and the shopping cart.", { owned_paths: ["web/"] }),
  ...codexSkill("schema", "Use for database migrations and indexes.", { owned_paths: ["db"] }),
  ...workflow("refund-rollout", {
    goal: "Give customers their money back safely.",
    owner_skill: "server",
    default_spoke: "billing",
    required_reads: ["docs/refunds.md"],
    required_commands: ["make plan", "make lint"],
    verification_bundle: { commands: ["make e2e"], tests: ["make e2e", "make test"] },
    handoff_chain: ["server", "storefront"],
    common_failures: ["paying twice"],
  }),
  ...agent("server_auditor", "Audits HTTP handlers and payments.", {
    skills: ["server", "billing"],
    priorities: ["idempotent retries"],
    nickname_candidates: ["Kernel"],
    model_reasoning_effort: "high",
  }),
  ...agent("web_critic", "Judges pages, styling and accessibility.", { skills: ["storefront"] }),
  ...agent("data_keeper", "Guards database migrations.", { skills: ["schema"], priorities: ["locking"] }),
});

export const idsOf = (targets) => targets.map(({ kind, name }) => `${kind}:${name}`);

/** The outcome and the winner, as in `exact skill:a`. */
export async function routed(project, ...words) {
  const { outcome, winner } = await project.json("route", ...words);
  return [outcome, ...idsOf(winner ? [winner] : [])].join(" ");
}

/** The same files, each below another folder. */
export const moved = (files, from, to) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace(from, to), text]));
