import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { inFolder, tar, tgz, zip } from "../../support/archives.js";
import { executable, link, skill, skills } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";
import { serve } from "../../support/web.js";

const files = { "SKILL.md": skill("a"), "bin/run": executable("echo\n"), "café.md": "", empty: "" };

test("every kind of archive, wrapped or not, gives the folder's digest", async () => {
  const { project, folder } = sandbox();
  await project.write(inFolder("a", files)).ok("install", "./a");
  const finder = { "a/.DS_Store": "x", "__MACOSX/a/._SKILL.md": "x", "._a": Buffer.from([0, 5, 22, 7, 0]) };
  const archives = {
    "a.tar": tar(files),
    "a.tgz": tgz({ "./": { type: "Directory" }, ...inFolder(".", files) }),
    "a-1.0.tar.gz": tgz({ ...inFolder("a", files), ...finder }),
    "A.ZIP": zip(files),
    "a.skill": zip({ "a/": "", ...inFolder("a", files), ...finder }),
    "misnamed.zip": tgz(files),
  };
  for (const [name, bytes] of Object.entries(archives)) {
    const other = folder(`with ${name}`, { [name]: bytes });
    await other.ok("install", name);
    expect(other.pins().a, name).toMatchObject({
      digest: project.pins().a.digest,
      source: { type: "archive", url: `./${name}`, path: "." },
    });
    await other.wipe().ok("install", "--frozen");
    await other.ok("audit");
  }
});

test("links inside an archive become files, and a lone skills folder is no wrapper", async () => {
  const { project } = sandbox();
  const entries = {
    ...skills(["a", "b"]),
    "skills/a/soft": link("../b/SKILL.md"),
    "skills/a/hard": { type: "Link", target: "skills/b/SKILL.md" },
  };
  await project.write({ "x.tgz": tgz(entries) }).ok("install", "./x.tgz", "--path", "skills/a");
  expect(["soft", "hard"].map((name) => project.read(`.agents/skills/a/${name}`))).toEqual([
    skill("b"),
    skill("b"),
  ]);
});

test("a folder that is named like an archive is a folder", async () => {
  const { project } = sandbox();
  await project.write(inFolder("a.skill", files)).ok("install", "./a.skill");
  await project.wipe().ok("install", "--frozen");
  expect(project.pins().a.source).toEqual({ type: "folder", url: "./a.skill/", path: "." });
});

test.each([
  ["../evil", "x", '".." segment'],
  ["/etc/evil", "x", "absolute"],
  ["other\\evil", "x", "backslash"],
  ["other/.git/config", "x", ".git"],
  ["other/CON", "x", "Windows"],
  ["skills/a/skill.MD", "x", "differ only in case"],
  ["skills/a/SKILL.md", "again", "occurs twice"],
  ["skills/a/SKILL.md/below", "x", "occurs twice"],
  ["other/out", link("../../evil"), "leaves the source"],
  ["other/out", link("/etc/passwd"), "leaves the source"],
  ["other/loop", link("loop"), "loops"],
])("the entry %s refuses the whole archive", async (path, value, cause) => {
  const { project } = sandbox();
  const entries = [...Object.entries(skills(["a"])), [path, value]];
  project.write({ "x.tgz": tgz(entries), "x.zip": zip(entries) });
  for (const name of ["x.tgz", "x.zip"])
    expect(await project.fails("unsafe-path", "install", name, "-s", "a")).toContain(cause);
});

test("devices and hard links to the outside are refused", async () => {
  const { project } = sandbox();
  for (const odd of [
    { type: "FIFO" },
    { type: "CharacterDevice" },
    { type: "Link", target: "/etc/passwd" },
  ]) {
    expect(
      await project.write({ "x.tar": tar({ ...files, odd }) }).fails("unsafe-path", "install", "x.tar"),
    ).toContain('"odd"');
  }
});

test("an archive that is cut anywhere, or damaged, is refused", async () => {
  const { project } = sandbox();
  const [plain, packed, zipped] = [tar(files), tgz(files), zip(files)];
  const flipped = (bytes, at) =>
    Buffer.from(bytes).fill(
      bytes.at(at) ^ 1,
      (at + bytes.length) % bytes.length,
      ((at + bytes.length) % bytes.length) + 1,
    );
  const damaged = [
    ...[0, 520, 1024, 1100, plain.length - 1024].map((length) => plain.subarray(0, length)),
    ...[10, packed.length - 20, packed.length - 1].map((length) => packed.subarray(0, length)),
    gzipSync(plain.subarray(0, 1024)),
    gzipSync(packed),
    flipped(plain, 1025),
    flipped(packed, -6),
    zipped.subarray(0, -10),
    zip({ ...files, bad: { text: "x", crc: 1 } }),
    zip({ ...files, bomb: { text: "x".repeat(9000), size: 1 } }),
    "<!doctype html>",
  ];
  for (const bytes of damaged) {
    expect(await project.write({ "x.tgz": bytes }).fails("invalid-archive", "install", "x.tgz")).toContain(
      "x.tgz",
    );
  }
});

test("what is over a limit is refused from its header", async () => {
  const { project } = sandbox();
  const huge = { ...files, huge: { text: "", size: 600 * 2 ** 20 } };
  const site = await serve({
    "/x.zip": (_request, response) => response.writeHead(200, { "content-length": 2 ** 31 }).write("PK"),
  });
  project.write({ "x.tgz": tgz(huge), "x.zip": zip(huge) });
  for (const source of ["x.tgz", "x.zip", `${site.origin}/x.zip`]) {
    expect(await project.fails("limit-exceeded", "install", source)).toMatch(/512 MiB|1024 MiB/);
  }
});

test("an archive's address is pinned by what the package holds", async () => {
  const { project, dropCache } = sandbox();
  const site = await serve({
    "/s-1.0.tgz": tgz(skills(["a", "b"])),
    "/s-1.1.tgz": tgz(skills(["a"], "Three.\n")),
  });
  await project.ok("install", `${site.origin}/s-1.0.tgz`, "-s", "a");
  const lock = project.read("skillpm-lock.json");

  site.pages["/s-1.0.tgz"] = tgz({ ...skills(["a"]), ...skills(["b"], "Two.\n") });
  expect((await project.json("update")).outcome).toBe("unchanged");
  dropCache();
  await project.wipe().ok("install", "--frozen");

  site.pages["/s-1.0.tgz"] = tgz(skills(["a"], "Two.\n"));
  dropCache();
  await project.wipe().fails("digest-mismatch", "install", "--frozen");
  expect(project.read("skillpm-lock.json")).toBe(lock);
  await project.ok("update");
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));
  await project.ok("install", `${site.origin}/s-1.1.tgz`);
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Three.\n"));
});
