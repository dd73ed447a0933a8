// A model on loopback that makes the calls of a script, and keeps what it is sent.
import http from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../web.js";
import { dialects, textOf } from "./dialects.js";

/**
 * A step is a call, `{ tool, input }`, or a function that makes one from the request. With a function the script
 * follows what a skill says, as a real model would. Requests without `marker` in them, such as a subagent's, get no
 * call.
 */
export async function scriptedModel(marker, steps) {
  const requests = [];
  const faults = [];
  async function answer(request, response) {
    const dialect = dialects.find(({ path }) => path.test(request.url.split("?")[0]));
    if (!dialect) return response.writeHead(404).end();
    const body = await json(request);
    const sent = { text: textOf(body), tools: dialect.tools(body), results: dialect.results(body) };
    sent.isMain = sent.tools.length > 0 && sent.text.includes(marker);
    requests.push(sent);
    let call = sent.isMain ? steps[sent.results.length] : undefined;
    try {
      if (typeof call === "function") call = call(sent);
    } catch (error) {
      // The agent would retry a failed request for minutes, so the conversation is ended and the test is told.
      faults.push(error);
      call = undefined;
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(dialect.answer(call, `call_${requests.length}`));
  }
  const server = http.createServer((request, response) => {
    answer(request, response).catch((error) => response.writeHead(400).end(String(error)));
  });
  return { origin: `http://127.0.0.1:${await listen(server)}`, requests, faults };
}
