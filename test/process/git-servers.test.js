import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { serveGit } from "../support/git-server.js";
import { sandbox } from "../support/sandbox.js";
import { serve } from "../support/web.js";

const installed = (project) => project.read(".agents/skills/a/SKILL.md");

/** A repository with three versions of one skill. The second has a tag, and nothing names the first. */
function history(box, format) {
  const source = box.folder("up");
  source.git("init", "-q", `--object-format=${format}`);
  const first = source.commit(skills(["a"], "One.\n"));
  source.release("v1.0.0", skills(["a"], "Two.\n"));
  source.commit(skills(["a"], "Three.\n"));
  return { source, first };
}

const servers = {
  "a present-day server": async (box) => `${(await serveGit(box)).origin}/up`,
  "a server that filters, but sends no object by its id": async (box) =>
    `${(await serveGit(box, { isOld: true })).origin}/up`,
  "a server that forbids the filter": async (box, source) => {
    source.git("config", "uploadpackfilter.blob:none.allow", "false");
    return `${(await serveGit(box)).origin}/up`;
  },
  "a plain web server": async (_box, source) => {
    const page = (file) => (_request, response) => {
      source.git("update-server-info");
      response.end(fs.readFileSync(source.at(".git", file)));
    };
    const pages = new Proxy(
      {},
      {
        get(_pages, path) {
          const file = String(path).slice("/up.git/".length);
          if (file === "info/refs") return page(file);
          return source.has(`.git/${file}`) ? fs.readFileSync(source.at(".git", file)) : undefined;
        },
      },
    );
    return `${(await serve(pages)).origin}/up.git`;
  },
};

describe.each(["sha1", "sha256"])("a %s repository", (format) => {
  test.each(Object.keys(servers))("on %s is installed, restored, updated and proved", async (kind) => {
    const box = sandbox();
    const { project } = box;
    const { source, first } = history(box, format);
    const url = await servers[kind](box, source);
    await project.ok("install", url);
    expect([installed(project), project.pins().a.source.commit]).toEqual([
      skill("a", "Three.\n"),
      source.git("rev-parse", "HEAD"),
    ]);
    expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(format === "sha1" ? 1 : 2);

    source.commit(skills(["a"], "Four.\n"));
    box.dropCache();
    await project.wipe().ok("install", "--frozen");
    expect(installed(project)).toBe(skill("a", "Three.\n"));
    await project.ok("audit", "--strict", "--online");
    await project.ok("update");
    expect(installed(project)).toBe(skill("a", "Four.\n"));

    for (const [ref, body] of [
      ["semver:^1", "Two.\n"],
      [first, "One.\n"],
    ]) {
      box.dropCache();
      await project.ok("install", `${url}#${ref}`);
      expect(installed(project)).toBe(skill("a", body));
    }
    await project.ok("install", `${url}#${first.slice(0, 40)}`, "--offline");
    await project.ok("install", "--frozen");
  });
});

describe("a server that never stops talking", () => {
  const packet = (text) => (text.length + 4).toString(16).padStart(4, "0") + text;
  const id = "1".repeat(40);
  const greeting = packet(`${id} HEAD\0side-band-64k shallow\n`);

  /** A git:// server that sends `first`, and then `again` for ever: as fast as it is read, or now and then. */
  async function endless(first, again, everyMs) {
    const server = net.createServer((socket) => {
      socket
        .on("error", () => {})
        .resume()
        .write(first);
      const flood = () => {
        while (!socket.destroyed && socket.write(again));
      };
      if (everyMs === undefined) return void socket.on("drain", flood).emit("drain");
      const timer = setInterval(() => socket.write(again), everyMs);
      socket.on("close", () => clearInterval(timer));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    return `git://127.0.0.1:${server.address().port}/up.git`;
  }

  test("meets the limit on refs", async () => {
    const url = await endless(greeting, packet(`${id} refs/heads/${"x".repeat(60_000)}\n`));
    expect(await sandbox().project.fails("limit-exceeded", "install", url)).toContain("128 MiB");
  });

  test("meets the limit on a download, and leaves none of it behind", async () => {
    const band = (bytes) =>
      Buffer.concat([Buffer.from(`${(bytes.length + 5).toString(16).padStart(4, "0")}\x01`), bytes]);
    // A pack of one blob of 16 GiB, whose zlib stream is one stored block after another.
    const head = Buffer.from("5041434b" + "00000002" + "00000001" + "b08080808004" + "7801", "hex");
    const block = Buffer.concat([Buffer.from("0000f0ff0f", "hex"), Buffer.alloc(0xf000)]);
    const first = Buffer.concat([Buffer.from(`${greeting}00000000${packet("NAK\n")}`), band(head)]);
    const { project, home } = sandbox();
    expect(await project.fails("limit-exceeded", "install", await endless(first, band(block)))).toContain(
      "1024 MiB",
    );
    const [cache] = home.names(".cache/skillpm/git");
    expect(home.names(`.cache/skillpm/git/${cache}/objects/pack`)).toEqual([]);
  });

  test("meets the limit on one reply over HTTP", async () => {
    const spaces = Buffer.alloc(1 << 20, " ");
    const site = await serve({
      "/up.git/info/refs": (_request, response) => {
        const flood = () => {
          while (!response.destroyed && response.write(spaces));
        };
        response.on("drain", flood);
        flood();
      },
    });
    expect(await sandbox().project.fails("limit-exceeded", "install", `${site.origin}/up.git`)).toContain(
      "512 MiB",
    );
  });

  test.each([
    ["drips", 10, "0.5", /did not finish within 10 seconds/],
    ["falls silent", 3_600_000, "0.2", /was silent for 0.2 seconds/],
  ])("and %s meets the limit on time", async (_, everyMs, seconds, words) => {
    const url = await endless(greeting, packet(`${id} refs/heads/x\n`), everyMs);
    const env = { SKILLPM_HTTP_TIMEOUT: seconds };
    expect(await sandbox().project.fails("source-unavailable", "install", url, { env })).toMatch(words);
  });
});
