import { expect, test } from "vitest";
import { withProxiedRegistry } from "../../support/authoring.js";
import { executable, skill } from "../../support/files.js";
import { npm } from "../../support/npm.js";
import { sandbox } from "../../support/sandbox.js";

async function withPackage(fields, files) {
  const box = sandbox();
  const packageJson = JSON.stringify({ name: "@acme/notes", version: "1.0.0", ...fields });
  const notes = box.repo("notes", { "SKILL.md": skill("notes"), "package.json": packageJson, ...files });
  return { ...box, notes, proxy: await withProxiedRegistry(box) };
}

/** An upload, less the tarball's bytes and the client's own versions. */
function comparable({ url, body }) {
  const { _attachments, versions, ...document } = JSON.parse(body);
  const { dist, _npmVersion, _nodeVersion, ...version } = versions["1.0.0"];
  return { url, document, version, tarball: dist.tarball, attachments: Object.keys(_attachments) };
}

test.each([
  [
    "short forms",
    {
      repository: "acme/notes",
      author: "Ann Author <ann@example.invalid> (https://example.invalid/ann)",
      keywords: "notes, agent skills",
      bin: "./scripts/run.sh",
      man: "./notes.1",
      dependencies: { left: "^1.0.0", right: "acme/right#v2" },
      tag: "next",
      _resolved: "somewhere",
    },
    {
      "README.md": "# Notes\n\nTakes notes,\nnaïvely.\n\nMore.\n",
      "scripts/run.sh": executable("#!/bin/sh\n"),
      "notes.1": "",
      AUTHORS: "# The team\nBob <bob@example.invalid>\n\nCy\n",
      "index.d.ts": "",
    },
  ],
  [
    "long forms",
    {
      description: "Takes notes.",
      repository: { type: "git", url: "https://gitlab.com/acme/all", directory: "notes" },
      homepage: "example.invalid/notes",
      bugs: "bugs@example.invalid",
      author: { name: "Ann", web: "https://example.invalid" },
      contributors: ["Bob (https://example.invalid/bob)"],
      directories: { bin: "./tools", man: "pages" },
      main: "lib/main.js",
      publishConfig: { access: "public", tag: "stable" },
      custom: { kept: [1] },
    },
    { "readme.markdown": "Text.", "tools/a": "", "tools/.hidden": "", "pages/a.1": "", "lib/main.d.ts": "" },
  ],
])("the registry is sent the document that npm sends: %s", async (_case, fields, files) => {
  const box = await withPackage(fields, files);
  const { notes, proxy } = box;
  proxy.onUpload = ({ response }) => response.writeHead(201).end("{}");
  await npm(box, notes, "publish");
  proxy.onUpload = proxy.pass;
  await notes.ok("publish");
  const [theirs, ours] = proxy.uploads().map(comparable);
  expect(ours).toEqual(theirs);
  expect(ours.version.gitHead).toBe(notes.git("rev-parse", "HEAD"));
  expect((await proxy.packument("@acme/notes")).readme).toBe(files["README.md"] ?? files["readme.markdown"]);
});

test("the document quotes no file that is not shipped, and invents nothing", async () => {
  const { notes, proxy } = await withPackage({ files: [] }, { AUTHORS: "Private Person\n" });
  await notes.write({ ".git": null }).ok("publish");
  expect(comparable(proxy.uploads()[0]).version).toEqual({
    name: "@acme/notes",
    version: "1.0.0",
    files: [],
    _id: "@acme/notes@1.0.0",
  });
});
