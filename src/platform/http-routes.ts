// How a request gets to its server: through which proxy, and with which certificates.

import { unescape as percentDecoded } from "node:querystring";
import tls from "node:tls";
import { Agent, buildConnector, Dispatcher, Pool, ProxyAgent } from "undici";
import { isSystemError, SkillpmError } from "./errors.js";
import { readBytes } from "./files.js";
import { absolutePath, environment } from "./invocation.js";
import {
  basicAuthorization,
  certificateFilesFor,
  type NpmConfig,
  pathSetting,
  proxyFor,
  setting,
} from "./npm-config.js";
import { silenceMs } from "./patience.js";
import { requireRoomForHttp } from "./wasm.js";

const maxPemBytes = 16 * 1024 * 1024;

/** `signal` ends the connections that are still being made, which a request's own signal does not reach. */
export function newDispatcher(config: NpmConfig, signal?: AbortSignal): Dispatcher {
  requireRoomForHttp();
  const timeout = silenceMs();
  const timeouts = { headersTimeout: timeout, bodyTimeout: timeout };
  const authorities = [
    ...(config.get("ca") ?? []),
    ...authorityFiles(config).flatMap((file) => readPem(file) ?? []),
  ];
  const trust = {
    timeout,
    ...(signal ? { signal } : {}),
    ...(authorities.length > 0 ? { ca: [...defaultAuthorities(), ...authorities] } : {}),
  };
  const agents = new Map<string, Dispatcher>();
  const agent = (key: unknown[], make: () => Dispatcher): Dispatcher => {
    const found = agents.get(JSON.stringify(key)) ?? make();
    agents.set(JSON.stringify(key), found);
    return found;
  };

  function dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const url = new URL(new URL(String(options.origin)).origin + options.path);
    const proxy = proxyFor(config, url);
    const token = proxy && proxyAuthorization(proxy);
    if (proxy?.protocol.startsWith("http") && url.protocol === "http:") {
      // Proxies commonly allow tunnels only to port 443, so plain HTTP is asked of the proxy itself.
      const headers = Object.assign(
        { host: url.host },
        options.headers,
        token && { "proxy-authorization": token },
      );
      return agent([proxy.origin], () => forwardingAgent(trust, timeouts)).dispatch(
        { ...options, origin: proxy.origin, path: url.href, headers },
        handler,
      );
    }
    const files = certificateFilesFor(config, url);
    return agent([proxy, files], () => {
      const connect = { ...trust, ...clientCertificate(config, files) };
      if (!proxy) return new Agent({ connect, ...timeouts });
      return new ProxyAgent({
        uri: proxy.href,
        ...(token ? { token } : {}),
        requestTls: connect,
        ...(proxy.protocol.startsWith("http") ? { proxyTls: trust } : {}),
        clientFactory: (origin, more) => new Pool(origin, { ...more, ...timeouts }),
        ...timeouts,
      });
    }).dispatch(options, handler);
  }

  async function destroy(): Promise<void> {
    await Promise.all([...agents.values()].map((one) => one.destroy()));
  }

  return Object.assign(new Dispatcher(), { dispatch, destroy });
}

function forwardingAgent(trust: buildConnector.BuildOptions, timeouts: Agent.Options): Agent {
  const connect = buildConnector(trust);
  // The Host header names the server behind the proxy, and must not decide which name the proxy's certificate has.
  return new Agent({ ...timeouts, connect: (target, done) => connect({ ...target, servername: "" }, done) });
}

function proxyAuthorization({ username, password }: URL): string | undefined {
  if (username === "" && password === "") return undefined;
  return basicAuthorization(percentDecoded(username), percentDecoded(password));
}

function clientCertificate(
  config: NpmConfig,
  files: readonly string[] | undefined,
): { cert: string; key: string } | undefined {
  const [cert, key] = files?.map(readPem) ?? [setting(config, "cert"), setting(config, "key")];
  if (!cert || !key) return undefined;
  try {
    tls.createSecureContext({ cert, key });
  } catch (error) {
    throw new SkillpmError(
      "invalid-file",
      `The client certificate in ${files?.join(" and ") ?? "npm's settings"} cannot be used.`,
      "Give a certificate and its own key, both as PEM and without a passphrase.",
      error,
    );
  }
  return { cert, key };
}

/** From version 22.15 Node tells which authorities it trusts, and those may include the system's. */
function defaultAuthorities(): readonly string[] {
  const { getCACertificates }: { getCACertificates?: () => string[] } = Object(tls);
  return getCACertificates?.() ?? tls.rootCertificates;
}

function authorityFiles(config: NpmConfig): string[] {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = environment();
  return [pathSetting(config, "cafile"), SSL_CERT_FILE, NODE_EXTRA_CA_CERTS].flatMap((file) =>
    file ? absolutePath(file) : [],
  );
}

/** The certificate and key files that a request to this address went without. */
export function unreadCertificateFiles(config: NpmConfig, url: URL): string[] {
  const files = [...authorityFiles(config), ...(certificateFilesFor(config, url) ?? [])];
  return [...new Set(files)].filter((file) => readPem(file) === undefined);
}

/** As npm and Node do, skillpm goes on without a file that it cannot read. That can only make it trust less. */
function readPem(file: string): string | undefined {
  try {
    return readBytes(file, { length: maxPemBytes }).toString();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
