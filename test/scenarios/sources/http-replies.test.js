import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { tgz } from "../../support/archives.js";
import { skill } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";
import { answer, privateCertificate, serve, siteOf } from "../../support/web.js";

const archive = tgz({ "SKILL.md": skill("a") });
const encoded =
  (coding, body, status = 200) =>
  (_request, response) =>
    response.writeHead(status, { "content-encoding": coding }).end(body);
const file = "/.well-known/agent-skills/files/a";

test("a file that is sent in a content coding arrives as it was published", async () => {
  const box = sandbox();
  const text = skill("a");
  const cases = [
    [text, "GZIP", gzipSync(text)],
    [text, "x-gzip", gzipSync(text)],
    [text, "deflate", deflateSync(text)],
    [text, "deflate", deflateRawSync(text)],
    [text, "gzip, identity, br", brotliCompressSync(gzipSync(text))],
    [archive, "gzip", gzipSync(archive)],
    // This server calls the archive's own compression a coding.
    [archive, "gzip", archive],
  ];
  for (const [at, [published, coding, sent]] of cases.entries()) {
    box.dropCache();
    const site = await serve({ ...siteOf({ a: published }), [file]: encoded(coding, sent) });
    const project = box.folder(`project-${at}`);
    await project.ok("install", `well-known:${site.origin}`);
    expect(project.read(".agents/skills/a/SKILL.md")).toBe(text);
  }
  const site = await serve({ "/x.tgz": encoded("compress", archive) });
  expect(await box.project.fails("source-unavailable", "install", `${site.origin}/x.tgz`)).toContain(
    '"compress"',
  );
});

test("a status counts by its class, and a redirect's own body is not waited for", async () => {
  const { project } = sandbox();
  const site = await serve({
    "/203.tgz": encoded("identity", archive, 203),
    "/%C3%A9.tgz": archive,
    "/300.tgz": (_request, response) =>
      response
        .writeHead(300, { location: Buffer.from("/é.tgz#part").toString("latin1") })
        .write(Buffer.from("…")),
    ...Object.fromEntries([204, 206, 304, 501, 522].map((status) => [`/${status}.tgz`, answer(status)])),
  });
  for (const status of [203, 300]) await project.ok("install", `${site.origin}/${status}.tgz`, "--dry-run");
  for (const [status, count] of [
    [204, 1],
    [206, 1],
    [304, 1],
    [501, 1],
    [522, 4],
  ]) {
    expect(await project.fails("source-unavailable", "install", `${site.origin}/${status}.tgz`)).toContain(
      `answered ${status}`,
    );
    expect(site.requests.filter(({ url }) => url === `/${status}.tgz`)).toHaveLength(count);
  }
});

test("an index that never ends meets the limit on size, even if it unpacks to nothing", async () => {
  const nothing = Buffer.concat(Array(50_000).fill(gzipSync("")));
  const site = await serve({
    "/index.json": (_request, response) => {
      const flood = () => {
        while (!response.destroyed && response.write(nothing));
      };
      response.writeHead(200, { "content-encoding": "gzip" }).on("drain", flood);
      flood();
    },
  });
  expect(
    await sandbox().project.fails("limit-exceeded", "install", `well-known:${site.origin}/index.json`),
  ).toContain("128 MiB");
});

test("once a redirect has reached HTTPS, none leads back to HTTP", async () => {
  const { project, home } = sandbox();
  const tls = await privateCertificate();
  const plain = await serve({ "/end.tgz": archive });
  const secure = await serve({ "/x.tgz": answer(302, { location: `${plain.origin}/end.tgz` }) }, tls);
  plain.pages["/x.tgz"] = answer(302, { location: `${secure.origin}/x.tgz` });
  home.write({ "ca.pem": tls.cert, ".npmrc": "cafile=~/ca.pem" });
  expect(await project.fails("source-unavailable", "install", `${plain.origin}/x.tgz`)).toContain(
    "not HTTPS",
  );
});

test.each(["http", "https"])(
  "an %s proxy is asked for a plain address itself, with its own credentials",
  async (scheme) => {
    const { project, home } = sandbox();
    const tls = await privateCertificate();
    const page = ({ headers }, response) =>
      response
        .writeHead(
          headers["proxy-authorization"] === `Basic ${btoa("me:p@ss")}` && headers.host === "localhost:9"
            ? 200
            : 407,
        )
        .end(archive);
    const proxy = await serve({ "/x.tgz": page }, scheme === "https" ? tls : undefined);
    home.write({ "ca.pem": tls.cert, ".npmrc": "cafile=~/ca.pem" });
    const url = "http://localhost:9/x.tgz";
    expect(
      await project.fails("source-unavailable", "install", url, { env: { http_proxy: proxy.origin } }),
    ).toMatch(/through the proxy 127.*407.*\n.*password/);
    await project.ok("install", url, { env: { http_proxy: proxy.origin.replace("//", "//me:p%40ss@") } });
    expect(proxy.requests.map((request) => request.url)).toEqual([url, url]);
  },
);

test("a proxy that never opens its tunnel meets the limit on silence", async () => {
  const proxy = await serve();
  proxy.server.on("connect", (_request, socket) =>
    socket
      .on("error", () => {})
      .on("end", () => socket.end())
      .resume(),
  );
  const env = { HTTPS_PROXY: proxy.origin, SKILLPM_HTTP_TIMEOUT: "0.1" };
  expect(
    await sandbox().project.fails("source-unavailable", "install", "https://127.0.0.1:9/x.tgz", { env }),
  ).toContain("SKILLPM_HTTP_TIMEOUT");
});
