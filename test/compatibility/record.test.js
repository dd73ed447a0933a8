// `RECORD_RELEASE=1 npx vitest run record` writes what this version stores, and its public names, to releases/.
// Do it for each release, and never touch an earlier one's files.
import fs from "node:fs";
import { join } from "node:path";
import { create } from "tar";
import { expect, test } from "vitest";
import { inFolder, tgz } from "../support/archives.js";
import { executable, needing, requiring, skill, skills } from "../support/files.js";
import { serveGit } from "../support/git-server.js";
import { json, kit } from "../support/plugins.js";
import { startRegistry } from "../support/registry.js";
import { sandbox } from "../support/sandbox.js";
import { keySigner, signed } from "../support/signing.js";
import { serve, siteOf } from "../support/web.js";

test.runIf(process.env.RECORD_RELEASE)(
  "record a project with a history and an interrupted change",
  async () => {
    const box = sandbox();
    const { project, repo, folder } = box;
    const [acme, registry] = [keySigner(), await startRegistry(box)];
    const git = `${(await serveGit(box)).origin}/up/.git`;
    const source = repo("up", {
      ...needing("pdf", { base: git }),
      ...skills(["base", "docx", "off"]),
      ...requiring("review", { capabilities: ["pr.read"] }),
      "skills/pdf/run.sh": executable("true\n"),
      ...inFolder("skills/sealed", await signed({ "SKILL.md": skill("sealed") }, acme)),
      ...inFolder("kit", kit()),
    });
    const site = await serve({
      "/a.tgz": tgz(inFolder("packed", { "SKILL.md": skill("packed") })),
      ...siteOf({ listed: skill("listed") }),
    });
    await registry.publish("notes", "1.0.0", { "SKILL.md": skill("notes") });
    project.write({
      "acme.pem": acme.pem,
      "own/SKILL.md": skill("own"),
      ".claude/skills/docx/SKILL.md": skill("docx", "Written by hand.\n"),
      ".mcp.json": '{ "mcpServers": { "mine": { "command": "true" } } }\n',
      "skillpm.json": json({
        agents: ["claude-code", "codex"],
        vendor: true,
        policy: { signers: [{ packages: "sealed", publicKey: "acme.pem" }] },
        providers: { forge: { type: "static", capabilities: ["pr.read"] } },
      }),
    });

    const states = {};
    for (const line of [
      `install ${git} -s pdf sealed review off`,
      `install ${git} -s docx --force`,
      `install ${git} -s base --as renamed`,
      `install ${git} -e kit --allow all`,
      `install npm:notes ./own ${site.origin}/a.tgz well-known:${site.origin}`,
      "disable off",
    ]) {
      const { generation } = await project.json(...line.split(" "));
      states[generation] = project.snapshot();
    }
    const answers = {};
    for (const line of ["list", "info sealed", "info kit", "generations"])
      answers[line] = await project.json(...line.split(" "));
    source.commit({ ...skills(["docx"], "Two.\n"), ...inFolder("kit", kit("two")) });
    const faults = { match: "^rename \\S+ \\S+/current.json", action: "kill" };
    expect((await project.run("update", "--allow", "all", { faults })).signal).toBe("SIGKILL");

    // The lock names this machine.
    project.write({ ".skillpm/lock": null });
    folder(".", { "expected.json": JSON.stringify({ states, answers }) });
    const version = (await project.ok("--version")).stdout.trim();
    const file = join(import.meta.dirname, "releases", `${version}.tar.gz`);
    create({ file, cwd: box.root, gzip: true, portable: true, sync: true }, ["project", "expected.json"]);
    fs.copyFileSync(
      join(import.meta.dirname, "surface.txt"),
      file.replace(/tar\.gz$/, "txt"),
      fs.constants.COPYFILE_EXCL,
    );
  },
);
