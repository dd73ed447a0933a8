// Each case is put to the real npm as well, which shows that the expectation is npm's and not ours.
import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { skill } from "../support/files.js";
import { packagePages } from "../support/packuments.js";
import { sandbox } from "../support/sandbox.js";
import { privateCertificate, serve } from "../support/web.js";

function npm(box, project, args, env) {
  const options = { cwd: project.path, env: { ...box.env, ...env } };
  const flags = ["--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=0"];
  return new Promise((resolve) =>
    execFile("npm", [...args, ...flags], options, (error, stdout) => resolve(error ? undefined : stdout)),
  );
}

/** What `observe` sees after each client has installed `wanted`. By default that is the version, if there is one. */
async function both(box, wanted, { own = "", env = {}, observe = (version) => version } = {}) {
  const theirs = box.folder("theirs", { "package.json": "{}", ".npmrc": own });
  const isDone = (await npm(box, theirs, ["install", wanted], env)) !== undefined;
  const name = wanted.replace(/(?<=.)@.*/, "");
  const first = observe(isDone ? theirs.readJson(`node_modules/${name}/package.json`).version : undefined);
  const { code } = await box.project.write({ ".npmrc": own }).run("install", `npm:${wanted}`, { env });
  return [first, observe(code === 0 ? box.project.pins().a.version : undefined)];
}

const releases = {
  "1.0.0": { age: 100 },
  "1.1.0": { age: 50 },
  "1.2.0": { age: 1 },
  "1.3.0": { age: 0.5 },
  "2.0.0": {},
  "2.1.0": { deprecated: "Broken." },
  "2.2.0": { engines: { node: "<4" } },
  "3.0.0-rc.1": { age: 1 },
};
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

async function registry(box, user = "") {
  const site = await serve();
  Object.assign(
    site.pages,
    packagePages(site.origin, "kit", releases, { latest: "1.2.0", next: "3.0.0-rc.1" }),
  );
  box.home.write({ ".npmrc": `registry=${site.origin}\n${user}` });
  return site;
}

test.for([
  ["kit@^1", "", "", "1.2.0"],
  ["kit@^2", "", "", "2.0.0"],
  ["kit@2.1.0", "", "", "2.1.0"],
  ["kit", "tag=next", "", "3.0.0-rc.1"],
  ["kit@*", "tag=next", "", "3.0.0-rc.1"],
  ["kit@^1", "min-release-age=7", "", "1.1.0"],
  ["kit", "min-release-age=7", "", "2.0.0"],
  ["kit@latest", "min-release-age=7", "", "1.1.0"],
  ["kit@1.2.0", "min-release-age=7", "", undefined],
  ["kit@^1", `before=${daysAgo(70)}\nmin-release-age=7`, "", "1.0.0"],
  ["kit@^1", `before=${daysAgo(70)}`, "min-release-age=7", "1.1.0"],
  ["kit@^1", "min-release-age=7", "min-release-age=0", "1.2.0"],
  ["kit@^1", "min-release-age=7\nmin-release-age-exclude[]=other\nmin-release-age-exclude[]=k*", "", "1.2.0"],
])("%s with %j of the user's and %j of the project's", async ([wanted, user, own, version], { skip }) => {
  const box = sandbox();
  await registry(box, user);
  if (user !== "" && !user.startsWith("tag")) {
    const settings = await npm(box, box.folder("probe"), ["config", "ls", "-l", "--userconfig=none"]);
    skip(!settings.includes("min-release-age-exclude = []"), "This npm is too old to know these settings.");
  }
  expect(await both(box, wanted, { own })).toEqual([version, version]);
});

test.each([
  ["HTTP_PROXY", "", (proxy) => ({ HTTP_PROXY: proxy }), true],
  ["HTTPS_PROXY", "", (proxy) => ({ HTTPS_PROXY: proxy }), true],
  ["a proxy that the project clears", "proxy=false", () => ({}), false],
  [
    "a later noproxy[]",
    "noproxy[]=x.invalid\nnoproxy[]=127.0.0.1",
    (proxy) => ({ HTTP_PROXY: proxy }),
    false,
  ],
  [
    "NO_PROXY beside noproxy",
    "noproxy=x.invalid",
    (proxy) => ({ HTTP_PROXY: proxy, NO_PROXY: "127.0.0.1" }),
    false,
  ],
])("an http registry with %s", async (_, own, variables, isProxied) => {
  const box = sandbox();
  const site = await registry(box);
  const proxy = await serve(site.pages);
  if (own === "proxy=false") box.home.write({ ".npmrc": `registry=${site.origin}\nproxy=${proxy.origin}` });
  const observe = (version) => [version, proxy.requests.splice(0).map(({ url }) => url)];
  const seen = ["1.2.0", isProxied ? [`${site.origin}/kit`, `${site.origin}/kit/-/1.2.0.tgz`] : []];
  expect(await both(box, "kit", { own, env: variables(proxy.origin), observe })).toEqual([seen, seen]);
});

test("mutual TLS works, past HTTP_PROXY and a CA file that is not there", async () => {
  const box = sandbox();
  const [ofServer, ofClient] = [await privateCertificate(), await privateCertificate()];
  const site = await serve(
    {},
    { ...ofServer, ca: ofClient.cert, requestCert: true, rejectUnauthorized: true },
  );
  Object.assign(site.pages, packagePages(site.origin, "kit", { "1.0.0": {} }, { latest: "1.0.0" }));
  const proxy = await serve();
  const { at } = box.home.write({ "ca.pem": ofServer.cert, "me.pem": ofClient.cert, "me.key": ofClient.key });
  const prefix = `${site.origin.slice("https:".length)}/`;
  const env = { HTTP_PROXY: proxy.origin, NODE_EXTRA_CA_CERTS: at("gone.pem") };
  box.home.write({ ".npmrc": `registry=${site.origin}\ncafile=${at("ca.pem")}` });
  expect(await box.project.fails("source-unavailable", "install", "npm:kit", { env })).toContain("gone.pem");
  const own = `${prefix}:certfile=${at("me.pem")}\n${prefix}:keyfile=${at("me.key")}`;
  expect(await both(box, "kit", { own, env })).toEqual(["1.0.0", "1.0.0"]);
});

test("a client certificate is enough to publish", async () => {
  const box = sandbox();
  const [ofServer, ofClient] = [await privateCertificate(), await privateCertificate()];
  const methods = [];
  const page = (request, response) => {
    methods.push(request.method);
    request.resume().on("end", () => response.writeHead(request.method === "PUT" ? 201 : 404).end("{}"));
  };
  const site = await serve({ "/a": page }, { ...ofServer, ca: ofClient.cert, requestCert: true });
  const { at } = box.home.write({ "ca.pem": ofServer.cert, "me.pem": ofClient.cert, "me.key": ofClient.key });
  const prefix = `${site.origin.slice("https:".length)}/`;
  box.home.write({
    ".npmrc": `registry=${site.origin}\ncafile=${at("ca.pem")}\n${prefix}:certfile=${at("me.pem")}\n${prefix}:keyfile=${at("me.key")}`,
  });
  const folder = box.folder("a", {
    "SKILL.md": skill("a"),
    "package.json": '{ "name": "a", "version": "1.0.0" }',
  });
  await npm(box, folder, ["publish"]);
  await folder.ok("publish");
  expect(methods.filter((method) => method === "PUT")).toHaveLength(2);
});

test("an update moves a pin back if it is newer than the date in `before`", async () => {
  const box = sandbox();
  await registry(box);
  expect(await both(box, "kit@^1")).toEqual(["1.2.0", "1.2.0"]);
  const own = { ".npmrc": `before=${daysAgo(7)}` };
  const theirs = box.folder("theirs", { ...own, "package.json": '{ "dependencies": { "kit": "^1" } }' });
  await npm(box, theirs, ["update"]);
  await box.project.write(own).ok("update");
  expect([theirs.readJson("node_modules/kit/package.json").version, box.project.pins().a.version]).toEqual([
    "1.1.0",
    "1.1.0",
  ]);
});

test("a cafile that is not there is passed over", async () => {
  const box = sandbox();
  await registry(box, "cafile=~/gone.pem");
  expect(await both(box, "kit")).toEqual(["1.2.0", "1.2.0"]);
});

test.each([
  ["", "origin"],
  ["never", "origin"],
  ["always", "mirror"],
  ["127.0.0.1", "mirror"],
])("replace-registry-host=%s gets the tarball from the %s", async (rule, from) => {
  const box = sandbox();
  const sites = { origin: await serve(), mirror: await serve() };
  const pages = packagePages(
    sites.mirror.origin,
    "kit",
    { "1.0.0": {} },
    { latest: "1.0.0" },
    sites.origin.origin,
  );
  for (const site of Object.values(sites)) Object.assign(site.pages, pages);
  const own = `registry=${sites.mirror.origin}\n${rule && `replace-registry-host=${rule}`}`;
  const observe = (version) => [
    version,
    ...Object.keys(sites).filter((name) =>
      sites[name].requests.splice(0).some(({ url }) => url.endsWith(".tgz")),
    ),
  ];
  expect(await both(box, "kit", { own, observe })).toEqual([
    ["1.0.0", from],
    ["1.0.0", from],
  ]);
});

test.each([
  ["no hash", { integrity: undefined }],
  ["a plain HTTP address", {}],
])("an HTTPS registry that gives a tarball %s", async (what, dist) => {
  const box = sandbox();
  const tls = await privateCertificate();
  const [site, plain] = [await serve({}, tls), await serve()];
  const versions = { "0.1.0": { dist: { tarball: undefined } }, "1.0.0": { dist } };
  const pages = packagePages(
    site.origin,
    "kit",
    versions,
    { latest: "1.0.0" },
    (what === "no hash" ? site : plain).origin,
  );
  for (const one of [site, plain]) Object.assign(one.pages, pages);
  box.home.write({
    "ca.pem": tls.cert,
    ".npmrc": `registry=${site.origin}\ncafile=${box.home.at("ca.pem")}`,
  });
  expect(await both(box, "kit")).toEqual(["1.0.0", "1.0.0"]);
  box.dropCache();
  await box.project.wipe().ok("install", "--frozen");
});
