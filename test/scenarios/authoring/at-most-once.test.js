import { expect, test } from "vitest";
import { dropReply, expectConfirmed, warningOf, withSkillAndRegistry } from "../../support/authoring.js";
import { skill } from "../../support/files.js";

const answerAfter = (status, body) => async (upload) => {
  await upload.forward();
  upload.response.writeHead(status).end(body);
};

test.each([
  ["a dropped reply", dropReply, {}],
  ["a timeout", ({ forward }) => forward(), { SKILLPM_HTTP_TIMEOUT: "3" }],
  ["a gateway's error", answerAfter(503), {}],
  ["a web page", answerAfter(200, "<html>Sign in</html>"), {}],
])("after %s it is uncertain, and the next publish finds the one upload", async (_name, onUpload, env) => {
  const box = await withSkillAndRegistry();
  box.proxy.onUpload = onUpload;
  expect(await box.notes.fails("publish-uncertain", "publish", { env })).toContain("may or may not");
  await expectConfirmed(box);
});

test("it stays uncertain, and sends nothing, while the registry or the intent cannot be read", async () => {
  const box = await withSkillAndRegistry();
  const { notes, proxy, home } = box;
  proxy.onUpload = dropReply;
  await notes.fails("publish-uncertain", "publish");
  proxy.onRead = ({ response }) => response.writeHead(401).end();
  expect(await notes.fails("publish-uncertain", "publish")).toContain("could not be asked");
  proxy.onRead = proxy.pass;
  const file = `.config/skillpm/publish/${proxy.intents()[0]}`;
  const text = home.read(file);
  home.write({ [file]: text.slice(0, 40) });
  expect(await notes.fails("invalid-file", "publish")).toContain("unknown outcome");
  home.write({ [file]: text.replace('"intentVersion": 1', '"intentVersion": 2') });
  await notes.fails("newer-format", "publish");
  home.write({ [file]: text });
  await notes.ok("publish", "--dry-run");
  await expectConfirmed(box);
});

test("files that changed after an uncertain upload need a new version", async () => {
  const { notes, proxy } = await withSkillAndRegistry();
  proxy.onUpload = dropReply;
  await notes.fails("publish-uncertain", "publish");
  const { code, stderr } = await notes.write({ "SKILL.md": skill("notes") }).run("publish");
  expect([code, stderr]).toEqual([1, expect.stringMatching(/did arrive[^]*version-taken/)]);
  expect(proxy.uploads()).toHaveLength(1);
});

test("a new version first settles the last one", async () => {
  const { notes, proxy } = await withSkillAndRegistry();
  proxy.onUpload = dropReply;
  await notes.fails("publish-uncertain", "publish");
  proxy.onUpload = proxy.pass;
  notes.editJson("package.json", (json) => (json.version = "0.2.0"));
  expect(warningOf(await notes.json("publish"), "earlier-upload")).toMatch(/notes@0\.1\.0 .* did arrive/);
  expect(Object.keys((await proxy.packument("notes")).versions)).toEqual(["0.1.0", "0.2.0"]);
});

/** The first upload is held back, and its sender gives up. Gives the function that lets it through. */
async function holdUpload({ notes, proxy }) {
  let held;
  proxy.onUpload = ({ forward, response }) => {
    held = forward;
    response.destroy();
  };
  await notes.fails("publish-uncertain", "publish");
  proxy.onUpload = proxy.pass;
  return held;
}

test("an upload that arrives while the next publish is asking is not sent again", async () => {
  const box = await withSkillAndRegistry();
  const letThrough = await holdUpload(box);
  box.proxy.onRead = async ({ forward }) => {
    box.proxy.onRead = box.proxy.pass;
    const reply = await forward();
    await letThrough();
    reply();
  };
  await expectConfirmed(box);
});

test("an upload that never arrived is sent, once the registry has said so", async () => {
  const box = await withSkillAndRegistry();
  await holdUpload(box);
  const next = await box.notes.json("publish");
  expect(next.outcome).toBe("published");
  expect(warningOf(next, "earlier-upload")).toContain("is not in the registry");
  expect(box.proxy.requests.map(({ method }) => method).join(" ")).toMatch(/^GET PUT (GET )+PUT$/);
});

test("an upload that arrives later still makes the registry refuse the second, which is then compared", async () => {
  const box = await withSkillAndRegistry();
  const letThrough = await holdUpload(box);
  box.proxy.onUpload = async (upload) => {
    await letThrough();
    await box.proxy.pass(upload);
  };
  expect((await box.notes.json("publish")).outcome).toBe("already-published");
  expect(box.proxy.intents()).toEqual([]);
});
