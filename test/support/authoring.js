import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import { startRegistry } from "./registry.js";
import { sandbox } from "./sandbox.js";
import { answer, listen, serve } from "./web.js";

/** A machine with the skill `notes`, as `new` makes it, in `notes`. */
export async function withSkill(...flags) {
  const box = sandbox();
  await box.folder("work").ok("new", "notes", "--description", "Takes notes.", ...flags);
  return { ...box, notes: box.folder("work/notes") };
}

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

export const warningOf = ({ warnings }, wanted) =>
  warnings.flatMap(({ code, message }) => (code === wanted ? message : [])).join("\n");

/**
 * A real registry behind a proxy, which the user's .npmrc names. `proxy.onUpload` and `proxy.onRead` get
 * `{ forward, response }`, and answer by themselves; `forward()` gives a function that sends the registry's reply.
 */
export async function withProxiedRegistry(box) {
  const registry = await startRegistry(box);
  const pass = async ({ forward }) => (await forward())();
  const proxy = { pass, onUpload: pass, onRead: pass, requests: [] };
  async function relay(request, response) {
    const { method, url, headers } = request;
    const body = await buffer(request);
    proxy.requests.push({ method, url, headers, body });
    const forward = async () => {
      const [reply] = await once(
        http.request(new URL(url, registry.url), { method, headers }).end(body),
        "response",
      );
      const bytes = await buffer(reply);
      return () => response.writeHead(reply.statusCode, reply.headers).end(bytes);
    };
    await (method === "PUT" ? proxy.onUpload : proxy.onRead)({ forward, response, request });
  }
  const server = http.createServer((request, response) => void relay(request, response));
  const host = `127.0.0.1:${await listen(server)}`;
  const url = `http://${host}/`;
  box.home.write({
    ".npmrc": `registry=${url}\n//${host}/:_authToken=${registry.token}\nupdate-notifier=false\n`,
  });
  return Object.assign(proxy, {
    url,
    host,
    server,
    registry,
    uploads: () => proxy.requests.filter(({ method }) => method === "PUT"),
    intents: () => box.home.names(".config/skillpm/publish").filter((name) => name.endsWith(".json")),
    packument: async (name) => (await fetch(registry.url + name.replace("/", "%2f"))).json(),
  });
}

/** The registry gets the upload, and its reply never arrives. */
export async function dropReply({ forward, response }) {
  await forward();
  response.destroy();
}

/** What `publish` leaves on disk when a server fails its upload. */
export async function leftIntent() {
  const { notes, home } = await withSkill();
  const { origin } = await serve({
    "/notes": (request, response) => answer(request.method === "PUT" ? 502 : 404)(request, response),
  });
  home.write({ ".npmrc": `registry=${origin}\n${origin.slice("http:".length)}/:_authToken=token\n` });
  await notes.fails("publish-uncertain", "publish");
  return home.readJson(`.config/skillpm/publish/${home.names(".config/skillpm/publish")[0]}`);
}

export async function withSkillAndRegistry() {
  const box = await withSkill();
  return { ...box, proxy: await withProxiedRegistry(box) };
}

/** After an upload of unknown outcome, the next publish finds that it arrived and sends nothing. */
export async function expectConfirmed({ notes, proxy }) {
  expect(proxy.intents()).toHaveLength(1);
  const next = await notes.json("publish");
  expect(next.outcome).toBe("already-published");
  expect(warningOf(next, "earlier-upload")).toContain("did arrive");
  expect(proxy.uploads()).toHaveLength(1);
  expect(proxy.intents()).toEqual([]);
}
