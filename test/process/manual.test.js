// The manual's examples, as they stand in it. GitHub's repositories are local ones here, by git's `insteadOf`.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { inFolder } from "../support/archives.js";
import { copyTree, executable, sha256, skill, skills } from "../support/files.js";
import { hooks, json, plugin, remoteServer } from "../support/plugins.js";
import { startRegistry } from "../support/registry.js";
import { codexSkill, workflow } from "../support/routing.js";
import { checkout, command, sandbox } from "../support/sandbox.js";

const pages = ["README.md", ...fs.readdirSync(join(checkout, "docs")).map((name) => `docs/${name}`)];
const read = (page) => fs.readFileSync(join(checkout, page), "utf8");
const blocksOf = (page, language) =>
  [...read(page).matchAll(/^```(\w+)\n(.*?)^```$/gms)].flatMap(([, kind, text]) =>
    kind === language ? text : [],
  );

function machine() {
  const box = sandbox();
  const { home, repo, folder, root, env, project } = box;
  const withHook = (name) =>
    plugin(name, { "hooks/hooks.json": json(hooks("true")), ...skills([`${name}-help`]) });
  repo("hub/anthropics/skills.git", skills(["pdf", "docx", "xlsx"]));
  repo("hub/obra/superpowers.git", withHook("superpowers"));
  repo("hub/anthropics/claude-plugins-official.git", inFolder("plugins/hookify", withHook("hookify")));
  home.write({
    ".gitconfig": `${home.read(".gitconfig")}[url "file://${root}/hub/"]\ninsteadOf = https://github.com/\n`,
  });
  folder("bin", { skillpm: executable(`#!/bin/sh\nexec "${process.execPath}" "${command}" "$@"\n`) });
  project.git("init", "-q");
  const shell = (script) =>
    promisify(execFile)("bash", ["-ec", script], {
      cwd: project.path,
      env: { ...env, PATH: `${root}/bin:${env.PATH}` },
    });
  return { ...box, shell };
}

const withPdf = ({ project }) => project.ok("install", "anthropics/skills", "-s", "pdf");
const withForeignLock = ({ project }) =>
  project.write({
    ".agents/skills/docx/SKILL.md": skill("docx"),
    "skills-lock.json": json({
      version: 1,
      skills: {
        docx: {
          source: "anthropics/skills",
          sourceType: "github",
          computedHash: sha256(`SKILL.md${skill("docx")}`),
        },
      },
    }),
  });

function withVault({ repo }) {
  const files = { "hooks/hooks.json": json(hooks("true")), ".mcp.json": json(remoteServer("db")) };
  repo("hub/acme/plugins.git", plugin("vault", { ...files, ...skills(["open"]) }));
}

/** The preset that the manual starts with, and the skills that its examples name. */
function withStandards({ repo }) {
  repo("hub/acme/skills.git").release("v2.3.0", skills(["review", "security-review", "pdf"]));
  const [preset] = blocksOf("docs/presets.md", "json");
  repo("hub/acme/standards.git").release("v1.1.0", { "skillpm.json": preset });
}

const ownHook = json({ hooks: { Stop: [{ hooks: [{ type: "command", command: "make lint" }] }] } });

async function withClones(box) {
  withStandards(box);
  box.home.write({ "policy.json": '{"sources": ["acme/*", "anthropics/*"]}' });
  for (const name of ["api", "web"]) await withPdf({ project: box.repo(`home/work/${name}`) });
}

/** A team whose `pdf` has moved twice, and whose hook changes upstream before the bot runs. */
async function withHistory({ project, folder, repo }) {
  const hook = (line) => plugin("deploy", { "hooks/hooks.json": json(hooks(line)) });
  const plugins = repo("hub/acme/plugins.git", hook("true"));
  const movePdf = (text) => folder("hub/anthropics/skills.git").commit(skills(["pdf"], text));
  await project.ok("install", "acme/plugins", "-e", "deploy", "--allow", "hooks");
  const before = {
    "skillpm rollback": async () => {
      for (const text of ["Two.\n", "Three.\n"]) {
        movePdf(text);
        await project.ok("update");
      }
    },
    "skillpm update --skip-blocked": () => {
      project.commit();
      plugins.commit(hook("false"));
    },
    "git switch": () => {
      expect(project.pins().deploy.proposed).toBe(true);
      project.git("remote", "add", "origin", project.clone("origin.git", "--bare").url);
      project.git("switch", "-qc", "skillpm/update");
      project.commit();
      project.git("push", "-qu", "origin", "HEAD");
      project.git("switch", "-q", "main");
    },
  };
  return { before };
}

/** What each page takes for granted. Each step in `before` runs ahead of the block that starts with its key. */
const settings = {
  "docs/presets.md": withStandards,
  "docs/many-projects.md": withClones,
  "docs/updates.md": withHistory,
  "docs/unmanaged.md": ({ project }) =>
    project.write({ "skillpm.json": "{}", ".claude/settings.json": ownHook }),
  "docs/reviewing.md": ({ project, folder }) => ({
    before: {
      "git switch": async () => {
        project.git("update-ref", "refs/remotes/origin/main", project.commit());
        project.git("switch", "-qc", "update-skills");
        folder("hub/anthropics/skills.git").commit(skills(["pdf"], "Two.\n"));
        await project.ok("update");
        project.commit();
        project.git("switch", "-q", "main");
      },
    },
  }),
  "docs/extensions.md": withVault,
  "docs/placement.md": withVault,
  "README.md": (box) => {
    box.repo("hub/acme/standards.git", { "skillpm.json": json({ agents: ["claude-code", "codex"] }) });
    withForeignLock(box);
  },
  "docs/import.md": withForeignLock,
  "docs/teams.md": withPdf,
  "docs/personal.md": withPdf,
  "docs/autosync.md": withPdf,
  "docs/on-demand.md": ({ repo }) => repo("hub/wshobson/agents.git", skills(["python-packaging"])),
  "docs/rules.md": ({ repo }) =>
    repo("hub/cursor/plugins.git", plugin("cursor-team-kit", { "rules/tone.md": "Be brief.\n" })),
  "docs/transactions.md": async (box) => {
    await withPdf(box);
    box.folder("hub/anthropics/skills.git").commit(skills(["pdf"], "Two.\n"));
  },
  "docs/audit.md": (box) => {
    box.home.write({ "policy.json": '{"sources": ["anthropics/*"]}' });
    return withPdf(box);
  },
  "docs/routing.md": ({ project }) =>
    project.write({ ...codexSkill("deploy", "Deploys."), ...workflow("api-change") }),
  "docs/authoring.md": async (box) => {
    const { url, host, token } = await startRegistry(box);
    box.home.write({ ".npmrc": `registry=${url}\n//${host}/:_authToken=${token}\n` });
  },
};

const scriptsOf = (page) => blocksOf(page, "sh").filter((block) => /^skillpm /m.test(block));

test.each(pages.filter((page) => scriptsOf(page).length > 0))("the commands in %s run", async (page) => {
  const box = machine();
  const { before = {} } = (await settings[page]?.(box)) ?? {};
  for (const script of scriptsOf(page)) {
    for (const [start, step] of Object.entries(before)) if (script.startsWith(start)) await step();
    await expect(box.shell(script)).resolves.toBeDefined();
  }
});

test("the README's transcript is what the commands print", async () => {
  const { shell, folder, repo } = machine();
  const source = repo("hub/acme/skills.git");
  copyTree(join(checkout, "examples/skills"), source.at("skills"));
  source.commit();
  const withoutCommits = (text) => text.replace(/\b[0-9a-f]{7}\b/g, "commit");
  const [transcript] = blocksOf("README.md", "console");
  let printed = "";
  for (const [, line] of transcript.matchAll(/^\$ (.*)/gm)) {
    if (line.includes("skillpm update")) {
      const file = "skills/commit-messages/SKILL.md";
      folder("hub/acme/skills.git").commit({ [file]: source.read(file).replace("1.0.0", "1.1.0") });
    }
    printed += `$ ${line}\n${(await shell(`exec 2>&1; ${line} || true`)).stdout}`;
  }
  expect(withoutCommits(printed)).toBe(withoutCommits(transcript));
});

/** The manual's JSON examples of one kind. The kind shows in a key that only it has. */
function jsonExamples(kind) {
  const kinds = {
    schemaVersion: "manifest",
    sources: "policy",
    unmanaged: "policy",
    ignore: "policy",
    require: "policy",
    hooks: "hooks",
    dependencies: "plugin",
  };
  const kindOf = (text) => Object.entries(kinds).find(([key]) => key in JSON.parse(text))?.[1] ?? "project";
  const examples = pages.flatMap((page) => blocksOf(page, "json")).filter((text) => kindOf(text) === kind);
  expect(examples).not.toEqual([]);
  return examples;
}

test("the example manifests install, with the files and dependencies that they name", async () => {
  const box = machine();
  box.repo("hub/acme/skills.git").release("v1.0.0", skills(["pdf"]));
  await (await startRegistry(box)).publish("@acme/skills", "2.0.0", skills(["lint"]));
  const extensionFiles = {
    "hooks/claude.json": json(hooks("true")),
    "hooks/cursor.json": json({ version: 1, hooks: { sessionStart: [{ command: "true" }] } }),
    "server.mjs": "",
  };
  for (const [at, text] of jsonExamples("manifest").entries()) {
    const { name = "a", components, dependencies = {} } = JSON.parse(text);
    const files = components ? extensionFiles : { "SKILL.md": skill(name) };
    const source = box.folder(`package-${at}`, { ...files, "skillpm.package.json": text });
    const project = box.folder(`user-${at}`);
    await project.ok(
      "install",
      source.path,
      components ? "-e" : "-s",
      name,
      "--allow",
      "all",
      "--files-only",
    );
    expect(new Set(Object.keys(project.pins())), text).toEqual(new Set([name, ...Object.keys(dependencies)]));
  }
});

test("the example policies and project files pass an audit", async () => {
  const box = machine();
  const { project, folder } = box;
  withStandards(box);
  const own = (name) => ({ source: "acme/skills", path: `skills/${name}` });
  const packages = { pdf: own("pdf"), "security-review": own("security-review") };
  await project
    .write({ "skillpm.json": json({ extends: ["acme/standards#semver:^1"], packages }) })
    .ok("install");
  for (const text of jsonExamples("policy")) {
    const file = folder("org", { "p.json": text }).at("p.json");
    expect(await project.json("audit", "--policy", file), text).toMatchObject({
      ok: true,
      policies: expect.arrayContaining([file]),
    });
  }
  for (const [at, text] of jsonExamples("project").entries()) {
    const example = folder(`project-${at}`, { "skillpm.json": text });
    await example.ok("install", "--files-only");
    expect((await example.json("audit")).ok, text).toBe(true);
  }
});

test("the example waiver is the one that the audit prints", async () => {
  const box = machine();
  settings["docs/unmanaged.md"](box);
  const { stdout } = await box.project.ok("audit", "--format", "waivers");
  expect(blocksOf("docs/unmanaged.md", "json")).toContain(stdout);
});

test("the example prompt hook answers a prompt", async () => {
  const { project, shell } = machine();
  project.write(codexSkill("deploy", "Deploys."));
  for (const text of jsonExamples("hooks")) {
    const [{ command: line }] = JSON.parse(text).hooks.UserPromptSubmit[0].hooks;
    const { stdout } = await shell(`echo '{"prompt": "deploy"}' | ${line}`);
    expect(JSON.parse(stdout).hookSpecificOutput.additionalContext).toContain("Routed to skill `deploy`");
  }
});

test("the library's examples run", async () => {
  const { shell, folder, project } = machine();
  const [first, ...rest] = blocksOf("docs/library.md", "js");
  const library = JSON.stringify(pathToFileURL(join(checkout, "dist/index.js")));
  const given = `import { attach, install, openCapabilities, openCatalog, update, watchGenerations } from ${library};
    const [cwd, signal] = ["project", AbortSignal.timeout(1000)];`;
  for (const text of [
    first.replace('"skillpm-cli"', library),
    ...rest.map((block) => `${given}\n${block}`),
  ]) {
    folder(".", { "example.mjs": text });
    await shell(`cd .. && "${process.execPath}" example.mjs`);
  }
  expect(Object.keys(project.pins())).toEqual(["pdf"]);
});

test("every link leads to a file, and to a heading in it", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/&[lg]t;/g, "")
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of pages) {
    for (const [, file, anchor] of read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = file === "" ? page : join(dirname(page), file);
      expect(fs.existsSync(join(checkout, target)), `${page}: ${file}`).toBe(true);
      if (anchor)
        expect(
          [...read(target).matchAll(/^#+ (.*)/gm)].map(([, one]) => anchorOf(one)),
          page,
        ).toContain(anchor);
    }
  }
});
