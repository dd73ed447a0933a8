import { spawn } from "node:child_process";
import http from "node:http";
import https from "node:https";

/** A server for the repositories below `root`, by real `git http-backend`. It also answers as a proxy. An old one speaks only protocol 0. */
export function gitBackend(root, env, { password, tls, filters = true, isOld = false, delayMs = 0 } = {}) {
  const seen = { requests: [], bytes: 0 };
  const answer = (request, response) => {
    seen.requests.push(request.url);
    if (password && request.headers.authorization !== `Basic ${btoa(`user:${password}`)}`) {
      response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
      return;
    }
    const url = new URL(request.url, "http://127.0.0.1");
    const backend = spawn("git", ["-c", `uploadpack.allowFilter=${filters}`, "http-backend"], {
      env: {
        ...env,
        GIT_PROJECT_ROOT: root,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: isOld ? "" : (request.headers["git-protocol"] ?? ""),
        HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
        CONTENT_TYPE: request.headers["content-type"] ?? "",
        REQUEST_METHOD: request.method,
        PATH_INFO: url.pathname,
        QUERY_STRING: url.search.slice(1),
      },
    });
    request.pipe(backend.stdin).on("error", () => {});
    const chunks = [];
    backend.stdout.on("data", (chunk) => chunks.push(chunk));
    backend.on("close", () => {
      const output = Buffer.concat(chunks);
      const split = output.indexOf("\r\n\r\n");
      const lines = output.toString("latin1", 0, split).split("\r\n");
      const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
      seen.bytes += output.length;
      response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
    });
  };
  const handle = (request, response) => setTimeout(answer, delayMs, request, response);
  return Object.assign(tls ? https.createServer(tls, handle) : http.createServer(handle), { seen });
}
