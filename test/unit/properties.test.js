import { posix } from "node:path";
import fc from "fast-check";
import semver from "semver";
import { expect, test } from "vitest";
import { jointSpec } from "../../src/install/resolve/constraints.js";
import { solve } from "../../src/install/resolve/solve.js";
import { highestRelease, rangesOf } from "../../src/install/sources/releases.js";
import { parseSource, specOfRequest } from "../../src/install/sources/spec/spec.js";
import { pathsProblem } from "../../src/manifest/path-rules.js";
import { SkillpmError } from "../../src/platform/errors.js";
import { redact } from "../../src/platform/secrets.js";

const runs = { seed: 4, numRuns: 2000 };
const oneOf = fc.constantFrom;
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));
const word = fc.stringMatching(/^[a-z][a-z0-9-]{0,5}$/);
const attempt = (read) => {
  try {
    return read();
  } catch (error) {
    expect(error).toBeInstanceOf(SkillpmError);
    return error;
  }
};

const host = oneOf("git.example", "git.example:8443", "[::1]");
const repository = fc.oneof(
  joined(
    oneOf("", "github:", "gitlab:", "git@git.example:", "file:///srv/", "https://github.com/"),
    word,
    oneOf("/"),
    word,
    oneOf("", ".git"),
  ),
  joined(
    oneOf("https://", "ssh://git@", "git+https://", "git://"),
    host,
    oneOf("/"),
    word,
    oneOf("", ".git", "/"),
  ),
);
const written = fc.oneof(
  fc.record({
    type: oneOf("git"),
    base: repository,
    mark: oneOf("#"),
    ref: oneOf(undefined, "main", "a/b", "v1.0.0", "semver:>=1 <2"),
  }),
  fc.record({
    type: oneOf("npm"),
    base: joined(oneOf("npm:", "npm:@scope/"), word),
    mark: oneOf("@"),
    ref: oneOf(undefined, "next", "^1.2 || 2.x"),
  }),
  fc.record({
    type: oneOf("folder"),
    base: joined(oneOf("./", "../", "/", "~/"), word, oneOf("", ".zip/", " #1@é")),
  }),
  fc.record({
    type: oneOf("archive"),
    base: joined(
      oneOf("", "./", "file:///", "https://git.example/a/"),
      word,
      oneOf(".tgz", ".tar.gz", ".tar", ".ZIP", ".skill"),
    ),
  }),
  fc.record({
    type: oneOf("well-known"),
    base: joined(oneOf("well-known:", "well-known:http://"), host, oneOf("", "/", "/docs/")),
  }),
);

test("every spelling of a source gives its kind and ref, and reads back the same from a project file", () => {
  fc.assert(
    fc.property(written, ({ type, base, mark, ref }) => {
      const spec = parseSource(ref ? base + mark + ref : base);
      expect([spec.type, spec.ref]).toEqual([type, ref]);
      const again = specOfRequest({ source: spec.source, ref });
      expect([again.type, again.source, again.url, again.ref]).toEqual([type, spec.source, spec.url, ref]);
    }),
    runs,
  );
});

test("any text is a source or a clear error, and never an option or a program for git", () => {
  const piece = oneOf(
    ..."- -- / // : :: @ # ? % %2f .. . \\ ~ [ ext ssh:// https:// file:// npm: well-known: semver: github: git+ a b/c .tgz /tree/ \n".split(
      " ",
    ),
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(piece, piece, fc.string({ maxLength: 3 })), { maxLength: 7 }), (pieces) => {
      const spec = attempt(() => parseSource(pieces.join("")));
      if (spec instanceof Error) return /^(invalid-source|unsafe-path)$/.test(spec.code);
      if (spec.type === "git") expect(spec.url).not.toMatch(/^-|^[\w.-]+::|^\w+:\/\/-/);
      if (spec.type === "git") expect(spec.ref ?? "").not.toMatch(/^[-+]/);
      expect(spec.path ?? "").not.toMatch(/^\/|(^|\/)\.\.(\/|$)/);
    }),
    { ...runs, numRuns: 20_000 },
  );
});

test("a secret in an address is in nothing that is recorded or said", () => {
  const secret = joined(
    fc.stringMatching(/^[a-z!$%&'()*+,;=:@/#?]{0,3}$/),
    oneOf("canary"),
    fc.stringMatching(/^[a-z!$%&*+,;=:@/#?]{0,3}$/),
  );
  const start = oneOf("https://", "git+https://", "well-known:https://", "ftp://");
  const end = oneOf("", "/a/b.git", "/a.tgz", "/a/b/tree/main/c");
  const address = fc.oneof(
    joined(start, oneOf("user:"), secret, oneOf("@"), host, end),
    joined(start, oneOf("canary@"), host, end),
    joined(start, host, end, oneOf("?", "?sig=", "?ref=main&t="), oneOf("canary")),
  );
  fc.assert(
    fc.property(address, (text) => {
      const spec = attempt(() => parseSource(text));
      const said = spec instanceof Error ? [spec.message, spec.hint] : [{ ...spec, secretUrl: undefined }];
      expect(JSON.stringify([redact(`Could not fetch ${text}: no.`), ...said])).not.toContain("canary");
    }),
    runs,
  );
});

test("paths that pass the rules stay inside, and stay apart, on every file system", () => {
  const segment = fc.oneof(
    oneOf("a", "A", "b", "é", "e\u0301", "..", ".", "", ".git", ".GIT", "nul.txt", "a.", "a\\b", "c:"),
    word,
    word,
    fc.string({ unit: "grapheme", maxLength: 2 }),
  );
  const path = fc.array(segment, { minLength: 1, maxLength: 3 }).map((segments) => segments.join("/"));
  const fold = (text) => text.normalize("NFD").toLowerCase();
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(path, { maxLength: 4 }), (paths) => {
      const isAccepted = pathsProblem(paths) === undefined;
      expect(pathsProblem(paths.toReversed()) === undefined).toBe(isAccepted);
      if (!isAccepted) return;
      accepted++;
      for (const [at, one] of paths.entries()) {
        expect(posix.resolve("/root", one)).toBe(`/root/${one}`);
        expect(one).not.toMatch(/[\\:\p{Cc}]|(^|\/)(\.git|nul\.txt)($|\/)|[. ]($|\/)/iu);
        expect(
          paths.some((other, index) => index !== at && `${fold(other)}/`.startsWith(`${fold(one)}/`)),
        ).toBe(false);
      }
      for (const one of paths) expect(pathsProblem([...paths, `${one}/x`])).toBeDefined();
    }),
    runs,
  );
  expect(accepted).toBeGreaterThan(500);
});

const names = ["a", "b", "c", "d", "e"];
const releases = ["1.0.0", "1.1.0", "2.0.0"];
const needs = (maxKeys) =>
  fc.dictionary(oneOf(...names), oneOf("*", "*", "^1", "~1.0", ">=1.1", "^2"), { maxKeys });
/** For each name and release, the range that it needs of other names. */
const worldOf = (needsOf) =>
  fc.record(
    Object.fromEntries(
      names.map((name) => [
        name,
        fc.record(Object.fromEntries(releases.map((version) => [version, needsOf(name)]))),
      ]),
    ),
  );
const before = (name) => (ranges) =>
  Object.fromEntries(Object.entries(ranges).filter(([other]) => other < name));
const worlds = fc.oneof(
  worldOf(() => needs(2)),
  worldOf((name) => needs(4).map(before(name))),
);

/** Resolves in a world, with every list of names in the given order. */
async function resolveIn(world, roots, order) {
  const inOrder = (ranges) => order.filter((name) => name in ranges);
  const pinOf = (name, version) => ({
    source: { type: "npm", url: `npm:${name}`, path: ".", version },
    dependencies: Object.fromEntries(
      inOrder(world[name][version]).map((other) => [other, `npm:${other}@${world[name][version][other]}`]),
    ),
  });
  const requests = new Map(inOrder(roots).map((name) => [name, { source: `npm:${name}`, ref: roots[name] }]));
  const { pins, failures } = await solve(requests, new Map(), async (open) => {
    const best = (name, spec) => attempt(() => pinOf(name, highestRelease(spec, releases, rangesOf(spec))));
    return new Map(
      order.filter((name) => open.has(name)).map((name) => [name, best(name, jointSpec(open.get(name)))]),
    );
  });
  return {
    failed: new Set(failures.keys()),
    chosen: Object.fromEntries([...pins].map(([name, { source }]) => [name, source.version])),
  };
}

test("the resolver meets every range with the highest version, in any input order", async () => {
  const tally = { solved: 0, conflicts: 0, cyclic: 0 };
  await fc.assert(
    fc.asyncProperty(
      worlds,
      needs(3),
      fc.shuffledSubarray(names, { minLength: names.length }),
      async (world, roots, order) => {
        const { failed, chosen } = await resolveIn(world, roots, names);
        expect(await resolveIn(world, roots, order)).toEqual({ failed, chosen });
        const wanted = [roots, ...Object.entries(chosen).map(([name, version]) => world[name][version])];
        const allowed = (name) =>
          releases.filter((version) =>
            wanted.every((ranges) => semver.satisfies(version, ranges[name] ?? "*")),
          );
        const reaches = (from, to, hops) =>
          hops > 0 &&
          releases.some((version) =>
            Object.keys(world[from][version]).some((next) => next === to || reaches(next, to, hops - 1)),
          );
        const isCyclic = names.some((name) => reaches(name, name, names.length));
        if (failed.size > 0) {
          tally.conflicts++;
          if (!isCyclic) for (const name of failed) expect(allowed(name)).toEqual([]);
          return;
        }
        tally[isCyclic ? "cyclic" : "solved"]++;
        expect(new Set(Object.keys(chosen))).toEqual(new Set(wanted.flatMap(Object.keys)));
        for (const [name, version] of Object.entries(chosen))
          expect(isCyclic ? allowed(name) : allowed(name).slice(-1)).toContain(version);
      },
    ),
    runs,
  );
  expect(Math.min(...Object.values(tally)), JSON.stringify(tally)).toBeGreaterThan(50);
});
