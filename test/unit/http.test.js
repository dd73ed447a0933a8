import { defaultUrl } from "registry-url";
import { expect, test } from "vitest";
import { retryAfterMs } from "../../src/platform/http-replies.js";
import { withInvocation } from "../../src/platform/invocation.js";
import { mirrored, proxyFor } from "../../src/platform/npm-config.js";

const now = Date.UTC(2030, 0, 6, 8, 0, 0);

test.each([
  [{ "retry-after": "7" }, 7000],
  [{ "retry-after": "Sun, 06 Jan 2030 08:00:05 GMT" }, 5000],
  [{ "retry-after": "Sunday, 06-Jan-30 08:00:05 GMT" }, 5000],
  [{ "retry-after": "Sun Jan  6 08:00:05 2030" }, 5000],
  [{ "retry-after": "Sun, 06 Jan 2030 07:00:00 GMT" }, 0],
  [{ "retry-after": "Sun, 06 Jan 2030 09:00:02 GMT", date: "Sun, 06 Jan 2030 09:00:00 GMT" }, 2000],
  [{ "retry-after": "-1" }, undefined],
  [{ "retry-after": "1.5" }, undefined],
  [{}, undefined],
])("the pause for %j is %s", (headers, pause) => {
  expect(retryAfterMs(headers, now)).toBe(pause);
});

const mirror = "https://me:secret@mirror.example/npm/";

test.each([
  [undefined, `${defaultUrl}a/-/a.tgz`, "https://mirror.example/npm/a/-/a.tgz"],
  [undefined, "https://old.example/a.tgz", "https://old.example/a.tgz"],
  ["never", `${defaultUrl}a.tgz`, `${defaultUrl}a.tgz`],
  ["always", "http://old.example:81/npm/a.tgz?v=1", "https://mirror.example/npm/a.tgz?v=1"],
  ["old.example", "https://old.example/a.tgz", "https://mirror.example/npm/a.tgz"],
  ["https://old.example/x/y", "https://old.example/x/y/a.tgz", "https://mirror.example/npm/a.tgz"],
  ["https://old.example/x/y", "https://old.example/x/yz/a.tgz", "https://old.example/x/yz/a.tgz"],
])("replace-registry-host=%s sends %s to %s", (rule, tarball, address) => {
  const config = new Map(rule ? [["replace-registry-host", [rule]]] : []);
  expect(mirrored(config, new URL(tarball), mirror).href).toBe(address);
});

test.each([
  ["corp.example", "https://npm.corp.example/", true],
  [".corp.example", "https://corp.example/", true],
  ["other.example, *.CORP.example", "https://npm.corp.example/", true],
  ["corp.example", "https://notcorp.example/", false],
  ["corp.example:443", "https://corp.example/", true],
  ["corp.example:8443", "https://corp.example/", false],
  ["::1", "https://[::1]:8443/", true],
  ["*", "https://corp.example/", true],
])("NO_PROXY=%s reaches %s directly: %s", (list, address, isDirect) => {
  const env = { HTTPS_PROXY: "proxy.example:3128", NO_PROXY: list };
  const proxy = withInvocation({ env }, () => proxyFor(new Map(), new URL(address)));
  expect(proxy?.href).toBe(isDirect ? undefined : "http://proxy.example:3128/");
});
