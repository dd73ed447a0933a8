import { createHash } from "node:crypto";
import { inFolder, tgz } from "./archives.js";
import { skills } from "./files.js";

/**
 * The pages of a registry, for what a real one will not do on request: old dates, and odd or foreign addresses.
 * Each version may have `age` in days, `dist`, and any other field of a manifest.
 */
export function packagePages(origin, name, versions, tags, tarballsAt = origin) {
  const pages = {};
  const document = { name, "dist-tags": tags, versions: {} };
  const time = {};
  for (const [version, { age = 1000, dist, ...fields }] of Object.entries(versions)) {
    const manifest = { name, version, ...fields };
    const tarball = tgz(
      inFolder("package", { "package.json": JSON.stringify(manifest), ...skills(["a"], version) }),
    );
    const path = `/${name}/-/${version}.tgz`;
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    pages[path] = tarball;
    document.versions[version] = { ...manifest, dist: { tarball: tarballsAt + path, integrity, ...dist } };
    time[version] = new Date(Date.now() - age * 86_400_000).toISOString();
  }
  // As on the public registry, the short form of the list has no dates.
  pages[`/${name.replace("/", "%2f")}`] = (request, response) => {
    const isShort = request.headers.accept.includes("install-v1");
    response.writeHead(200, { "content-type": "application/json", "cache-control": "no-store" });
    response.end(JSON.stringify(isShort ? document : { ...document, time }));
  };
  return pages;
}
