import { expect, test } from "vitest";
import { formsReader, isConvertedFrom, withLineEnds } from "../../src/platform/line-ends.js";
import { sha256 } from "../support/files.js";

function feed(sink, text, chunkSize) {
  for (let at = 0; at < text.length; at += chunkSize)
    sink.write(Buffer.from(text.slice(at, at + chunkSize), "latin1"));
  sink.end();
}

test.each([
  ["a\r\nb\nc", "a\nb\nc", "a\r\nb\r\nc"],
  ["\r\r\n\r", "\r\n\r", "\r\r\n\r"],
  ["\xff\n\n", "\xff\n\n", "\xff\r\n\r\n"],
  ["", "", ""],
])("%j is converted alike wherever its chunks end", (text, lf, crlf) => {
  for (const chunkSize of [1, 2, 3, 100]) {
    const results = ["lf", "crlf"].map((ends) => {
      let result = "";
      feed(
        withLineEnds(ends, { write: (chunk) => (result += chunk.toString("latin1")), end() {} }),
        text,
        chunkSize,
      );
      return result;
    });
    expect(results).toEqual([lf, crlf]);
  }
});

test.each([
  ["a\nb\n", "a\r\nb\r\n", true],
  ["a\r\nb", "a\nb", true],
  ["a\nb\n", "a\r\nb\n", false],
  ["a\r\nb\n", "a\nb\n", false],
  ["\0\n", "\0\r\n", false],
  ["a\rb\n", "a\rb\r\n", false],
  ["a\n", "b\r\n", false],
])("whether git alone turns %j into %j is %j", (pinned, found, expected) => {
  let result;
  feed(
    formsReader((forms) => (result = isConvertedFrom(sha256(pinned), forms))),
    found,
    2,
  );
  expect(result).toBe(expected);
});
