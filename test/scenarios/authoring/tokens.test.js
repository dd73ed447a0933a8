import { afterEach, expect, test, vi } from "vitest";
import { pack } from "../../../dist/index.js";
import { codesOf, withSkillAndRegistry } from "../../support/authoring.js";
import { skills } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";
import { randomToken } from "../../support/tokens.js";

const token = randomToken();

afterEach(() => vi.unstubAllEnvs());

test("pack and publish refuse an access token without repeating it, unless tokens are allowed", async () => {
  const { notes, proxy, env } = await withSkillAndRegistry();
  notes.write({ "scripts/run.sh": `#!/bin/sh\nTOKEN=${token}\n` });
  for (const command of ["pack", "publish"]) {
    const message = await notes.fails("secret-file", command);
    expect(message).toContain("scripts/run.sh:2: It has a GitHub token.");
    expect(message).not.toContain(token);
  }
  expect(proxy.requests).toEqual([]);
  for (const command of ["pack", "publish"]) await notes.ok(command, "--dry-run", "--allow-tokens");

  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const options = { cwd: notes.path, allowTokens: true, dryRun: true };
  expect(codesOf(await pack(options))).toEqual(["embedded-token"]);
  notes.write({ "scripts/.env": "A=b" });
  await expect(pack(options)).rejects.toMatchObject({ code: "secret-file" });
});

test("a token is also found in a file of a collection that belongs to none of its skills", async () => {
  const set = sandbox().folder("set", {
    ...skills(["a", "b"]),
    "package.json": JSON.stringify({ name: "set", version: "1.0.0", files: ["skills"] }),
    "README.md": token,
  });
  expect(await set.fails("secret-file", "pack")).toContain("README.md:1");
  const { findings } = JSON.parse((await set.run("validate", "--json")).stdout);
  expect(findings).toMatchObject([{ rule: "embedded-token", path: "README.md", package: null }]);
});
