import { expect, test } from "vitest";
import { packagePages } from "../../support/packuments.js";
import { sandbox } from "../../support/sandbox.js";
import { serve } from "../../support/web.js";

test("min-release-age holds back install, outdated and update, but not a version that is pinned", async () => {
  const box = sandbox();
  const { project, home } = box;
  const { origin, pages } = await serve();
  const versions = {
    "1.0.0": { age: 90 },
    "1.1.0": { age: 30 },
    "1.2.0": { age: 1 },
    "2.0.0": { age: 20 },
    "2.1.0": { age: 1 },
  };
  Object.assign(pages, packagePages(origin, "kit", versions, { latest: "2.1.0" }));
  const set = (line) => home.write({ ".npmrc": `registry=${origin}\n${line}\n` });

  set("min-release-age=60");
  await project.ok("install", "npm:kit@^1");
  expect(project.pins().a.version).toBe("1.0.0");
  expect(await project.fails("ref-not-found", "install", "npm:kit@^2")).toContain(
    "npm:kit@2.1.0 is too new for npm's setting min-release-age=60",
  );
  set("min-release-age=7");
  expect((await project.json("outdated")).packages).toMatchObject([
    { wanted: { version: "1.1.0" }, latest: "2.0.0" },
  ]);
  const bold = project.copy("bold");
  await bold.ok("update", "npm:kit", "--latest");
  expect([bold.pins().a.version, bold.pins().a.request.ref]).toEqual(["2.0.0", "^2.0.0"]);
  await project.ok("update");
  expect(project.pins().a.version).toBe("1.1.0");

  set("");
  await project.ok("update");
  set("min-release-age=7");
  // The list that is now cached has no dates.
  await box.folder("offline").fails("offline", "install", "npm:kit@^1", "--offline");
  box.dropCache();
  await project.wipe().ok("install", "--frozen");
  await project.ok("audit", "--strict", "--online");
  expect(project.pins().a.version).toBe("1.2.0");

  set("min-release-age=7d");
  expect(await box.folder("typo").fails("invalid-file", "install", "npm:kit")).toContain("a number of days");
});
