import { connect } from "node:net";
import { expect, test } from "vitest";
import { tgz } from "../../support/archives.js";
import { skills } from "../../support/files.js";
import { sandbox, until } from "../../support/sandbox.js";
import { answer, guarded, privateCertificate, serve } from "../../support/web.js";

const archive = tgz(skills(["a"]));
const inTurn =
  (...pages) =>
  (request, response) =>
    pages.shift()(request, response);
const whole = (_request, response) => response.end(archive);

test("a passing failure is tried again, after the pause that the server asks for", async () => {
  const { project } = sandbox();
  const cut = (_request, response) =>
    response
      .writeHead(200, { "content-length": archive.length })
      .write(archive.subarray(0, 9), () => response.destroy());
  const site = await serve({
    "/x.tgz": inTurn(answer(429, { "retry-after": "1" }), cut, answer(503), whole),
    "/later.tgz": answer(503, { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() }),
    "/down.tgz": answer(500),
    "/mine.tgz": answer(403),
    "/loop.tgz": answer(302, { location: "/loop.tgz" }),
    "/file.tgz": answer(302, { location: "file:///etc/passwd" }),
  });
  await project.ok("install", `${site.origin}/x.tgz`);
  expect(site.requests[1].time - site.requests[0].time).toBeGreaterThanOrEqual(990);
  const expected = {
    later: [1, "pause of 3"],
    down: [4, "500"],
    mine: [1, "403"],
    loop: [11, "redirects"],
    file: [1, "not HTTPS"],
    none: [1, "404"],
  };
  for (const [name, [count, cause]] of Object.entries(expected)) {
    expect(await project.fails("source-unavailable", "install", `${site.origin}/${name}.tgz`)).toContain(
      cause,
    );
    expect(site.requests.filter(({ url }) => url === `/${name}.tgz`)).toHaveLength(count);
  }
});

test("a silent or dripping server runs into a deadline, and Ctrl-C does not wait for it", async () => {
  const { project } = sandbox();
  const drip = (_request, response) => {
    const timer = setInterval(() => response.write("x"), 20);
    response.on("close", () => clearInterval(timer));
  };
  const site = await serve({ "/silent.tgz": () => {}, "/drip.tgz": drip });
  const waiting = project.start("install", `${site.origin}/silent.tgz`);
  await until(() => site.requests.length === 1);
  waiting.child.kill("SIGINT");
  expect((await waiting.done).stderr).toContain("error[interrupted]");
  for (const name of ["silent", "drip"]) {
    const env = { SKILLPM_HTTP_TIMEOUT: "0.1" };
    expect(
      await project.fails("source-unavailable", "install", `${site.origin}/${name}.tgz`, { env }),
    ).toContain("SKILLPM_HTTP_TIMEOUT");
  }
});

test("credentials go to their own origin alone, also across redirects", async () => {
  const { project, home } = sandbox();
  const elsewhere = await serve({ "/x.tgz": archive });
  const redirecting = (authorization) =>
    serve({
      "/x.tgz": guarded(authorization, answer(302, { location: "/y.tgz" })),
      "/y.tgz": guarded(authorization, answer(307, { location: `${elsewhere.origin}/x.tgz` })),
    });
  const [typed, configured] = [await redirecting(`Basic ${btoa("me:p@ss")}`), await redirecting("Bearer t")];
  home.write({ ".npmrc": `${configured.origin.slice("http:".length)}/:_authToken=t\n_authToken=legacy\n` });
  await project.ok("install", `${typed.origin.replace("//", "//me:p%40ss@")}/x.tgz`);
  await project.ok("install", `${configured.origin}/x.tgz`, "--as", "b");
  expect(elsewhere.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined]);
});

test("proxies and private CAs apply, and HTTPS never falls back to HTTP", async () => {
  const { project, home } = sandbox();
  const tls = await privateCertificate();
  const proxy = await serve();
  const site = await serve(
    { "/x.tgz": archive, "/down.tgz": answer(302, { location: `${proxy.origin}/x.tgz` }) },
    tls,
  );
  const tunnels = [];
  proxy.server.on("connect", ({ url, headers }, client) => {
    tunnels.push(headers["proxy-authorization"]);
    const server = connect(Number(url.split(":")[1]), "127.0.0.1", () =>
      client.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    for (const [from, to] of [
      [client, server],
      [server, client],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  const install = ["install", `${site.origin}/x.tgz`, "--dry-run"];
  expect(await project.fails("source-unavailable", ...install)).toContain("NODE_EXTRA_CA_CERTS");
  home.write({ "ca.pem": tls.cert });
  const env = { NODE_EXTRA_CA_CERTS: home.at("ca.pem"), HTTPS_PROXY: proxy.origin.replace("//", "//u:p@") };
  await project.ok(...install, { env });
  await project.ok(...install, { env: { ...env, NO_PROXY: "127.0.0.1" } });
  await project.write({ ".npmrc": `cafile=~/ca.pem\nhttps-proxy=${proxy.origin}` }).ok(...install);
  expect(tunnels).toEqual([`Basic ${btoa("u:p")}`, undefined]);
  expect(await project.fails("source-unavailable", "install", `${site.origin}/down.tgz`)).toContain(
    "not HTTPS",
  );
  expect(proxy.requests).toEqual([]);
});
