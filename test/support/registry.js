import { createHash } from "node:crypto";
import { join } from "node:path";
import { runServer } from "verdaccio";
import { expect } from "vitest";
import { inFolder, tgz } from "./archives.js";
import { listen } from "./web.js";

/** A real verdaccio on loopback, with no uplink. `@private/*` needs the token. */
export async function startRegistry(box) {
  const folder = box.folder("registry").path;
  const server = await runServer({
    configPath: join(folder, "config.yaml"),
    self_path: folder,
    storage: join(folder, "storage"),
    auth: { htpasswd: { file: join(folder, "htpasswd"), algorithm: "bcrypt", rounds: 4 } },
    uplinks: {},
    packages: {
      "@private/*": { access: "$authenticated", publish: "$authenticated" },
      "**": { access: "$all", publish: "$authenticated" },
    },
    web: { enable: false },
    log: { type: "stdout", level: "silent" },
  });
  const host = `127.0.0.1:${await listen(server)}`;
  const url = `http://${host}/`;
  const put = async (path, body, headers) => {
    const response = await fetch(url + path, {
      method: "PUT",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json", ...headers },
    });
    const reply = await response.json();
    expect(response.status, JSON.stringify(reply)).toBe(201);
    return reply;
  };
  const password = "canary-password";
  const { token } = await put("-/user/org.couchdb.user:dev", { name: "dev", password });
  box.home.write({ ".npmrc": `registry=${url}\n` });

  async function publish(name, version, files, { tag = "latest", ...more } = {}) {
    const manifest = { name, version, ...more };
    const tarball = tgz(inFolder("package", { "package.json": JSON.stringify(manifest), ...files }));
    const file = `${name}-${version}.tgz`;
    const dist = {
      tarball: `${url}${name}/-/${file}`,
      integrity: `sha512-${createHash("sha512").update(tarball).digest("base64")}`,
      shasum: createHash("sha1").update(tarball).digest("hex"),
    };
    const document = {
      name,
      "dist-tags": { [tag]: version },
      versions: { [version]: { ...manifest, dist } },
      _attachments: { [file]: { data: tarball.toString("base64"), length: tarball.length } },
    };
    await put(name.replace("/", "%2f"), document, { authorization: `Bearer ${token}` });
  }
  const stop = () => server.close().closeAllConnections();
  return { url, host, token, password, publish, stop, storage: join(folder, "storage") };
}
