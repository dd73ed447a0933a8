import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { json, kit, remoteServer } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

/** A team with the skills a and b, and the branches `theirs` and `ours`, on each of which somebody has worked. */
async function branches({ theirs, ours, vendor = "--no-vendor", config = {}, start }) {
  const box = sandbox();
  const files = { ...skills(["a", "b", "c", "d"]), "skills/a/notes.md": "Notes.\n" };
  const [source, team] = [box.repo("up", files), box.repo("team")];
  for (const [key, value] of Object.entries(config)) team.git("config", key, value);
  await team.ok("init", vendor, "-a", "claude-code", "codex");
  await team.ok("install", source.url, "-s", "a", "b");
  await start?.(team, source);
  team.commit();
  for (const [branch, work] of Object.entries({ theirs, ours })) {
    team.git("switch", "-qc", branch, "main");
    await team.ok("install");
    await work(team, source);
    team.commit();
  }
  const conflict = (...words) => expect(() => team.git(...words)).toThrow("Command failed");
  return { ...box, source, team, conflict };
}

const adding = (name) => (team, source) => team.ok("install", source.url, "-s", name);
const updating =
  (body, ...names) =>
  (team, source) => {
    source.commit(skills(names, body));
    return team.ok("update", ...names);
  };
const editing = (edit) => (team) => team.editJson("skillpm.json", edit);
const all =
  (...works) =>
  async (team, source) => {
    for (const work of works) await work(team, source);
  };
const bodyOf = (team, name) => team.read(`.claude/skills/${name}/SKILL.md`).replace(skill(name, ""), "");

async function expectSound(team, names) {
  expect(Object.keys(team.readJson("skillpm.json").packages)).toEqual(names);
  expect(team.names(".agents/skills")).toEqual(names);
  await team.ok("audit", "--strict");
  expect((await team.json("install", "--frozen")).outcome).toBe("unchanged");
}

test.each([
  ["merge", "merge", "--no-vendor"],
  ["rebase", "diff3", "--vendor"],
  ["cherry-pick", "zdiff3", "--no-vendor"],
])("install finishes a %s in the %s style, with both sides' pins", async (command, style, vendor) => {
  const { team, source, conflict } = await branches({
    theirs: all(adding("c"), updating("Two.\n", "b")),
    ours: all(adding("d"), (one) => one.ok("remove", "a")),
    vendor,
    config: { "merge.conflictStyle": style },
  });
  conflict(command, "theirs");
  source.commit(skills(["b", "c", "d"], "Too new.\n"));
  expect(await team.fails("invalid-file", "install", "--frozen")).toContain("without --frozen, merges it");
  const before = team.snapshot();
  await team.ok("install", "--dry-run");
  expect(team.snapshot()).toEqual(before);
  expect((await team.ok("install")).stderr).toMatch(/The git conflict in skillpm.* is merged/);
  await expectSound(team, ["b", "c", "d"]);
  expect(["b", "c", "d"].filter((name) => bodyOf(team, name) === "Too new.\n")).toEqual([]);
  expect(bodyOf(team, "b")).toBe("Two.\n");
});

test("a stash that is popped onto a pull is merged, in a checkout with CRLF, and in two phases", async () => {
  const { team, conflict } = await branches({
    theirs: adding("c"),
    ours: adding("d"),
    config: { "core.autocrlf": "true" },
  });
  team.git("reset", "-q", "HEAD~");
  team.git("stash");
  team.git("merge", "theirs");
  conflict("stash", "pop");
  await team.ok("install", "--prepare");
  expect((await team.json("status")).state).toBe("prepared");
  await team.ok("commit");
  await expectSound(team, ["a", "b", "c", "d"]);
  expect(team.read("skillpm.json")).not.toMatch(/[^\r]\n/);
});

test.each(["--no-vendor", "--vendor"])("a side is chosen for one package alone (%s)", async (vendor) => {
  const { team, conflict } = await branches({
    theirs: all(updating("Theirs.\n", "a", "b"), adding("c")),
    ours: updating("Ours.\n", "a"),
    vendor,
  });
  conflict("merge", "theirs");
  const refusal = await team.fails("lock-conflict", "install");
  expect(refusal).toMatch(/differently:\n {2}a\n {4}ours \(HEAD\): .*\n {4}theirs \(theirs\): .*\nKeep/);
  expect(refusal.match(/`.*?`/g)).toEqual(["`skillpm install --ours a`", "`skillpm install --theirs a`"]);
  await team.fails("unknown-package", "install", "--ours", "nothing");
  await team.fails("usage", "install", "--ours", "a", "--theirs", "a");
  await team.fails("usage", "install", "--ours", "a", "--frozen");
  for (const [flag, body, copy] of [
    ["--theirs", "Theirs.\n", team.copy("copy")],
    ["--ours", "Ours.\n", team],
  ]) {
    await copy.ok("install", flag, "a");
    expect([bodyOf(copy, "a"), bodyOf(copy, "b")]).toEqual([body, "Theirs.\n"]);
    await expectSound(copy, ["a", "b", "c"]);
  }
  await team.fails("usage", "install", "--ours", "a");
});

test("a hint keeps the choices that were made, and a choice brings its side's request", async () => {
  const { team, conflict } = await branches({
    async theirs(one, source) {
      source.release("v2", skills(["a", "b"], "Theirs.\n"));
      await one.ok("install", `${source.url}#v2`, "-s", "a", "b");
    },
    ours: updating("Ours.\n", "a", "b"),
  });
  conflict("merge", "theirs");
  expect(await team.fails("lock-conflict", "install", "--ours", "a")).toContain(
    "install --ours a --theirs b`",
  );
  await team.ok("install", "--ours", "a", "--theirs", "b");
  expect([bodyOf(team, "a"), bodyOf(team, "b")]).toEqual(["Ours.\n", "Theirs.\n"]);
  expect(Object.values(team.readJson("skillpm.json").packages).map(({ ref }) => ref)).toEqual([
    undefined,
    "v2",
  ]);
});

test("an edit that git's merge does not explain still stops the change", async () => {
  const { team, conflict } = await branches({
    theirs: updating("Theirs.\n", "a"),
    ours: updating("Ours.\n", "a"),
    vendor: "--vendor",
  });
  conflict("merge", "theirs");
  team.write({ ".agents/skills/a/notes.md": "Mine.\n" });
  expect(await team.fails("local-changes", "install", "--theirs", "a")).toContain("notes.md is modified");
});

test.each(["--no-vendor", "--vendor"])(
  "a removal outlasts an update, unless that side is chosen (%s)",
  async (vendor) => {
    const { team, conflict } = await branches({
      theirs: updating("Two.\n", "a", "b"),
      ours: (one) => one.ok("remove", "a"),
      vendor,
    });
    conflict("merge", "theirs");
    const copy = team.copy("copy");
    await team.ok("install");
    await expectSound(team, ["b"]);
    await copy.ok("install", "--theirs", "a");
    await expectSound(copy, ["a", "b"]);
    expect(bodyOf(copy, "a")).toBe("Two.\n");
  },
);

test("the same files from two commits are no dispute", async () => {
  const { team, conflict } = await branches({
    theirs: adding("c"),
    ours: all((_team, source) => source.commit({ README: "Later.\n" }), adding("c")),
  });
  conflict("merge", "theirs");
  await team.ok("install");
  await expectSound(team, ["a", "b", "c"]);
});

test("settings and approvals are merged, and a disputed setting is left to be resolved alone", async () => {
  const shell = (name) => async (team, source) => {
    source.commit(skills([name], `Run !\`echo ${name}\`.\n`));
    await team.ok("install", source.url, "-s", name, "--allow", "all");
  };
  const settings = (agent, digit, copy) =>
    editing((file) => {
      file.agents.push(agent);
      Object.assign(file, { copy, policy: { denyDigests: [`sha256:${digit.repeat(64)}`] } });
    });
  const { team, conflict } = await branches({
    theirs: all(shell("c"), settings("cursor", "1", true)),
    ours: all(shell("d"), settings("opencode", "2", false)),
  });
  conflict("merge", "theirs");
  expect(await team.fails("lock-conflict", "install")).toContain("set these differently:\n  copy\n");
  team.write({ "skillpm.json": team.read("skillpm.json").replace('"copy": true', '"copy": false') });
  await team.ok("install");
  const { agents, approvals, policy, copy } = team.readJson("skillpm.json");
  expect([agents, copy]).toEqual([["claude-code", "codex", "opencode", "cursor"], false]);
  expect([Object.keys(approvals), policy.denyDigests.length]).toEqual([["c", "d"], 2]);
  await expectSound(team, ["a", "b", "c", "d"]);
});

test("a removal survives `git add` of the markers, and without git's help is at least named", async () => {
  const { team, conflict } = await branches({ theirs: adding("c"), ours: (one) => one.ok("remove", "b") });
  conflict("merge", "theirs");
  team.git("add", "-A");
  const copy = team.copy("copy").write({ ".git": null });
  await team.ok("install");
  await expectSound(team, ["a", "c"]);
  expect((await copy.ok("install")).stderr).toMatch(/one side may have removed them:\n +b\n +c/);
});

test("the losing side's committed components go, and its approval with them", async () => {
  const kit = (word) => ({
    "kit/.claude-plugin/plugin.json": json({ name: "kit" }),
    "kit/commands/go.md": `Go !\`echo ${word}\`.\n`,
    "kit/commands/theirs.md": null,
    [`kit/commands/${word}.md`]: "Only here.\n",
  });
  const moving = (word) => (team, source) =>
    source.commit(kit(word)) && team.ok("update", "kit", "--allow", "all");
  const { team, conflict, dropCache } = await branches({
    start: (one, source) =>
      source.commit(kit("base")) &&
      one.ok("install", source.url, "-e", "kit", "--placement", "flat", "--allow", "all"),
    theirs: moving("theirs"),
    ours: moving("ours"),
    vendor: "--vendor",
  });
  conflict("merge", "theirs");
  dropCache();
  await team.write({ ".skillpm": null }).ok("install", "--ours", "kit");
  expect(team.names(".claude/commands")).toEqual(["base.md", "go.md", "ours.md"]);
  expect(team.read(".claude/commands/go.md")).toContain("echo ours");
  await team.ok("audit", "--strict");
});

test("a conflict in an agent's config is the user's to resolve, and either side will do", async () => {
  const serving = (name) => (team, source) =>
    source.commit({
      [`${name}/.claude-plugin/plugin.json`]: json({ name }),
      [`${name}/.mcp.json`]: json(remoteServer(name)),
    }) && team.ok("install", source.url, "-e", name, "--placement", "flat", "--allow", "mcp");
  const { team, conflict } = await branches({
    start: (one) => one.ok("remove", "--agent", "codex"),
    theirs: serving("one"),
    ours: serving("two"),
  });
  conflict("merge", "theirs");
  expect(await team.fails("invalid-file", "install")).toMatch(/\.mcp\.json:\d+: .*\n.*either side/);
  team.git("checkout", "--theirs", ".mcp.json");
  await team.ok("install");
  expect(Object.keys(team.readJson(".mcp.json").mcpServers)).toEqual(["one", "two"]);
  await team.ok("audit", "--strict");
});

test.each(["--no-vendor", "--vendor"])(
  "a source that both sides edited is pinned as it is merged (%s)",
  async (vendor) => {
    const writing = (word) => (team) =>
      team.write({ ...skills(["own"], `${word}.\n`), [`skills/own/${word}.md`]: "" }).ok("update", "own");
    const { team, conflict } = await branches({
      start: (one) => one.write(skills(["own"])).ok("install", "./skills/own"),
      theirs: writing("Theirs"),
      ours: writing("Ours"),
      vendor,
    });
    conflict("merge", "theirs");
    expect(await team.fails("lock-conflict", "install")).toContain(
      "conflicts in it:\n  skills/own/SKILL.md\n",
    );
    await team.write(skills(["own"], "Both.\n")).ok("install");
    expect(bodyOf(team, "own")).toBe("Both.\n");
    expect(team.names(".agents/skills/own")).toEqual(["Ours.md", "SKILL.md", "Theirs.md"]);
    await expectSound(team, ["a", "b", "own"]);
  },
);

test.each(["--no-vendor", "--vendor"])("a chosen side brings its patch (%s)", async (vendor) => {
  const patching = (body) => (team) =>
    team.write({ ".agents/skills/a/SKILL.md": skill("a", body) }).ok("patch", "a");
  const { team, conflict } = await branches({
    theirs: patching("Theirs.\n"),
    ours: patching("Ours.\n"),
    vendor,
  });
  conflict("merge", "theirs");
  await team.ok("install", "--theirs", "a");
  expect(bodyOf(team, "a")).toBe("Theirs.\n");
  expect(team.read("skillpm-patches/a.patch").trim()).toBe(
    team.git("show", "theirs:skillpm-patches/a.patch"),
  );
  await expectSound(team, ["a", "b"]);
});

const attributes = (text) => (team) => team.write({ ".git/info/attributes": `${text}\n` });

test.each([
  ["skillpm-lock.json binary", "merge"],
  ["skillpm*.json -merge", "rebase"],
  ["skillpm-lock.json -merge", "stash"],
])("a conflict without markers is merged from the index (%s, %s)", async (line, how) => {
  const { team, conflict } = await branches({
    start: attributes(line),
    theirs: updating("Theirs.\n", "a"),
    ours: updating("Ours.\n", "b"),
  });
  if (how === "stash") {
    team.git("restore", "--source=theirs", "skillpm-lock.json");
    team.git("reset", "-q", "main");
    team.git("stash", "-q");
    team.git("reset", "-q", "--hard", "ours@{1}");
  }
  // The second install leaves the note by which a third would not even open the project.
  for (let run = 0; run < 2; run++) await team.ok("install");
  conflict(...(how === "stash" ? ["stash", "pop"] : [how, "theirs"]));
  await team.fails("lock-conflict", "update");
  expect((await team.ok("install")).stderr).toContain("The git conflict in skillpm-lock.json is merged");
  expect([bodyOf(team, "a"), bodyOf(team, "b")]).toEqual(["Theirs.\n", "Ours.\n"]);
  await expectSound(team, ["a", "b"]);
});

test.each(["install --ours", "install --theirs", "checkout --theirs"])(
  "a conflict without markers stays resolved after %s",
  async (how) => {
    const { team, conflict } = await branches({
      start: attributes("skillpm-lock.json binary"),
      theirs: updating("theirs\n", "a"),
      ours: updating("ours\n", "a"),
    });
    conflict("merge", "theirs");
    await team.fails("lock-conflict", "install");
    const [command, side] = how.split(" ");
    if (command === "install") await team.ok(command, side, "a");
    else team.git(command, side, "skillpm-lock.json");
    await team.ok("install");
    expect(bodyOf(team, "a")).toBe(`${side.slice(2)}\n`);
    await expectSound(team, ["a", "b"]);
  },
);

test("an aborted merge that had brought a package back leaves nothing of it", async () => {
  let upstream;
  const { team, conflict } = await branches({
    vendor: "--vendor",
    start: (one, source) => {
      upstream = source;
      source.commit(Object.fromEntries(Object.entries(kit()).map(([path, file]) => [`p/${path}`, file])));
      return one.ok("install", source.url, "-e", "kit", "--placement", "flat", "--allow", "all");
    },
    theirs: (one) => {
      upstream.commit({ "p/commands/git/ship.md": "Ship.\n" });
      return one.ok("update", "kit", "--allow", "all");
    },
    ours: (one) => one.ok("remove", "kit"),
  });
  conflict("merge", "theirs");
  await team.ok("install", "--theirs", "kit");
  team.git("merge", "--abort");
  await team.ok("install");
  expect(team.git("status", "--porcelain")).toBe("");
  await expectSound(team, ["a", "b"]);
});
