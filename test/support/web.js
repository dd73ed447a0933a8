import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { generate } from "selfsigned";
import { onTestFinished } from "vitest";
import { sha256 } from "./files.js";

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return server.address().port;
}

/** A site on loopback. Each of `pages` is a body, or a function that answers by itself; they can be changed later. */
export async function serve(pages = {}, tls) {
  const requests = [];
  const handle = (request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization, time: Date.now() });
    const page = pages[new URL(request.url, "http://127.0.0.1").pathname];
    if (typeof page === "function") page(request, response);
    else response.writeHead(page === undefined ? 404 : 200).end(page);
  };
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  return { pages, requests, server, origin: `${tls ? "https" : "http"}://127.0.0.1:${await listen(server)}` };
}

export const answer = (status, headers) => (_request, response) => response.writeHead(status, headers).end();

/** A page that needs this Authorization header. */
export const guarded = (authorization, page) => (request, response) => {
  if (request.headers.authorization !== authorization) response.writeHead(401).end();
  else if (typeof page === "function") page(request, response);
  else response.end(page);
};

/** The pages of a well-known index, version 0.2. A string is a SKILL.md, and bytes are an archive. */
export function siteOf(skills, base = "") {
  const folder = `${base}/.well-known/agent-skills`;
  const entries = Object.entries(skills).map(([name, body]) => ({
    name,
    description: `About ${name}.`,
    type: typeof body === "string" ? "skill-md" : "archive",
    url: `files/${name}`,
    digest: `sha256:${sha256(body)}`,
  }));
  return {
    [`${folder}/index.json`]: JSON.stringify({
      $schema: "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
      skills: entries,
    }),
    ...Object.fromEntries(Object.entries(skills).map(([name, body]) => [`${folder}/files/${name}`, body])),
  };
}

export async function privateCertificate() {
  const extensions = [
    { name: "basicConstraints", cA: true },
    { name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] },
  ];
  const pair = await generate([{ name: "commonName", value: "127.0.0.1" }], {
    algorithm: "sha256",
    extensions,
  });
  return { key: pair.private, cert: pair.cert };
}
