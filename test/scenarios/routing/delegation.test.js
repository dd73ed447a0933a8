import { expect, test } from "vitest";
import { agent, codexSkill, shop, workflow } from "../../support/routing.js";
import { sandbox } from "../../support/sandbox.js";

const wide = ["--paths", "server/billing/tax.go,server/main.go,web/cart.ts,db/1.sql"];
const plan = (project, ...words) => project.json("route", "--delegation", ...words);
const agentsOf = (lanes) => lanes.map((lane) => lane.agent);

test("work that splits is delegated only when the user allows it", async () => {
  const project = sandbox().project.write(shop());
  expect(await plan(project, ...wide)).toMatchObject({
    decision: "local",
    allowedBy: null,
    reason: expect.stringContaining("--allow-delegation"),
  });
  const result = await plan(project, ...wide, "--allow-delegation", "check accessibility");
  expect(result).toMatchObject({
    decision: "delegate",
    allowedBy: "user",
    lanes: [
      {
        agent: "server_auditor",
        paths: ["server/billing/tax.go", "server/main.go"],
        reasoningEffort: "high",
      },
      { agent: "web_critic", paths: ["web/cart.ts"], words: ["accessibility"] },
      { agent: "data_keeper", paths: ["db/1.sql"] },
    ],
    parentOnly: ["approve", "merge", "queue", "deploy", "push", "credentials", "secrets", "branch switching"],
    handBack: ["scope", "files inspected", "findings", "assumptions", "validations", "unresolved risks"],
    triggers: [],
  });
  const { stdout } = await project.ok("route", "--delegation", ...wide, "--allow-delegation");
  expect(stdout.split("\n")[0]).toBe(`Delegate: ${result.reason}`);
  for (const text of [
    ...result.conditions,
    ...result.parentOnly,
    ...result.handBack,
    "may not delegate further",
  ])
    expect(stdout).toContain(text);
});

test("a workflow's policy allows it in its phases, names lanes, and takes nothing from the parent", async () => {
  const policy = {
    auto_spawn_read_only_evidence_lanes: true,
    phase_checkpoints: ["start"],
    parent_only_actions: ["patching"],
    writer_lane_exception: { allowed_actions: ["merge"] },
    lanes: { "backups/retention": { agent: "data_keeper", reasoning_effort: "xhigh" } },
  };
  const project = sandbox().project.write({
    ...shop(),
    ...codexSkill("storefront", "Pages.", { delegation_policy: ["Never during a sale."] }),
    ...workflow("review", { goal: "Review.", owner_skill: "storefront", delegation_policy: policy }),
  });
  expect(await plan(project, "--workflow", "Review", "are the backups safe")).toMatchObject({
    decision: "delegate",
    allowedBy: "workflow",
    lanes: [
      { agent: "web_critic", skills: ["storefront"] },
      { agent: "data_keeper", words: ["backups"], reasoningEffort: "xhigh" },
    ],
    parentOnly: expect.arrayContaining(["merge", "patching"]),
    conditions: expect.arrayContaining(["Never during a sale."]),
  });
  expect((await plan(project, "--workflow", "review", "--phase", "mid", ...wide)).decision).toBe("local");
  expect((await plan(project, "--workflow", "refund-rollout", ...wide)).decision).toBe("local");
  expect(await project.fails("usage", "route", "--delegation", "--workflow", "x")).toContain('"x"');
});

test("small or single-surface work stays local, and an agent that writes is no lane", async () => {
  const project = sandbox().project.write(shop());
  const reason = async (...words) => {
    const result = await plan(project, "--allow-delegation", ...words);
    return `${result.decision}: ${result.reason}`;
  };
  expect(await reason("show the branch")).toMatch(/^local: .*no read-only agent/);
  expect(await reason("--paths", "server/a.go,server/billing/b.go", "fix payments")).toMatch(
    /^local: .*single surface/,
  );
  expect(await reason("--paths", "server/a.go", "judge the styling")).toMatch(/^local: .*small/);
  expect(await reason("audit payments and the styling")).toMatch(/^delegate: .*2 independent/);
  project.write(agent("web_critic", "Judges styling.", { sandbox_mode: "workspace-write" }));
  expect(await reason("audit payments and the styling")).toMatch(/^local/);
});

test("max_threads and max_depth are obeyed, and unreadable limits forbid", async () => {
  const project = sandbox().project.write(shop());
  const under = (config) =>
    plan(project.write({ ".codex/config.toml": config }), "--allow-delegation", ...wide);
  const two = await under("[agents]\nmax_threads = 2\n");
  expect([two.decision, agentsOf(two.lanes), agentsOf(two.deferred)]).toEqual([
    "delegate",
    ["server_auditor", "data_keeper"],
    ["web_critic"],
  ]);
  expect(await under(null)).toMatchObject({ decision: "delegate", maxThreads: 6, maxDepth: 1 });
  for (const [config, cause] of [
    ["agents.max_threads = 1", "max_threads"],
    ["agents.max_depth = 0", "max_depth"],
    ["[agents", "cannot be read"],
  ]) {
    expect(await under(config)).toMatchObject({ decision: "local", reason: expect.stringContaining(cause) });
  }
});

test("the mid phase says what evidence calls for each agent that has no lane", async () => {
  const project = sandbox().project.write(shop());
  const words = ["--phase", "mid", "--paths", "server/a.go,web/b.ts"];
  expect((await plan(project, ...words)).triggers).toEqual([
    { agent: "data_keeper", paths: ["db"], topics: ["Guards database migrations.", "locking"] },
  ]);
  expect((await project.ok("route", "--delegation", ...words)).stdout).toContain(
    "- `data_keeper`\n  - a change under `db`",
  );
});

test("a general reviewer gets a lane only for a change that is divided among others", async () => {
  const project = sandbox().project.write({
    ...shop(),
    ...agent("reviewer", "Finds regressions."),
    ...agent("sql_reviewer", "Reads queries."),
  });
  const lanes = async (paths) => agentsOf((await plan(project, "--paths", paths)).lanes);
  expect(await lanes("server/a.go,server/b.go")).toEqual(["server_auditor"]);
  expect(await lanes("server/a.go,web/b.ts")).toEqual(["server_auditor", "web_critic", "reviewer"]);
  expect((await project.ok("route", "--delegation", ...wide)).stdout).toContain(
    "- `reviewer`: the change as a whole\n",
  );
});
