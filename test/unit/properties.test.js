import { posix } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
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
