// What is left out, updated or removed is so for Codex too, which loads a whole plugin only from its own cache.
import { expect, test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import { scopes } from "../../support/agents/sharing.js";
import { codexVault } from "../../support/agents/vault.js";
import { installed } from "../../support/agents/ways.js";
import { skill } from "../../support/files.js";

async function partsSent(place) {
  const { text, tools } = await codex.ask(place);
  const signs = {
    open: /vault:open/,
    count: /vault:count/,
    weigh: /vault:weigh/,
    hooks: /The shell hook found/,
    db: /^mcp__db\.peek$/m,
  };
  return Object.keys(signs).filter((part) => signs[part].test([text, ...tools].join("\n")));
}

test.each(scopes)("what is excluded does not reach the model: $title", async ({ flags }) => {
  const place = await installed(codex, codexVault(), ...flags, "--exclude", "skill:count", "hooks", "mcp:db");
  expect(await partsSent(place)).toEqual(["open"]);
});

test.each(scopes)("an update, a removal and a rollback each take effect: $title", async ({ flags }) => {
  const place = await installed(codex, codexVault(), ...flags);
  const { project, plugin } = place;
  expect(await partsSent(place)).toEqual(["open", "count", "hooks", "db"]);
  plugin.commit({ "skills/count": null, "skills/weigh/SKILL.md": skill("weigh") });
  await project.ok("update", "--allow", "all", "--trust", ...flags);
  expect(await partsSent(place)).toEqual(["open", "weigh", "hooks", "db"]);
  await project.ok("remove", "vault", ...flags);
  expect(await partsSent(place)).toEqual([]);
  await project.ok("rollback", ...flags);
  expect(await partsSent(place)).toEqual(["open", "weigh", "hooks", "db"]);
  await project.ok("audit", "--strict", ...flags);
});
