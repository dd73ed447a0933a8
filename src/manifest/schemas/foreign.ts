// Other people's formats: only the fields that skillpm reads. Any others are ignored.

import { z } from "zod/v3";
import { byListedField } from "../extension/kinds.js";
import { authoringSchemas } from "./authoring.js";
import { digest, hash, open, text } from "./common.js";
import { recordSchemas } from "./records.js";
import { routingSchemas } from "./routing.js";

const release = open({
  dist: open({
    tarball: z.string().optional(),
    integrity: z.string().nullish(),
    shasum: z.string().nullish(),
    signatures: z.unknown(),
    attestations: z.unknown(),
  }).optional(),
  deprecated: z.unknown(),
  engines: z.unknown(),
});

const material = open({ uri: z.string().optional(), digest: z.record(z.string()).optional() });

const places = z.union([z.string(), z.array(z.string())]).nullish();
const placesOrInline = z
  .union([z.string(), z.record(z.unknown()), z.array(z.union([z.string(), z.record(z.unknown())]))])
  .nullish();
const variables = z.record(z.union([z.string(), z.number(), z.boolean()])).optional();

export const foreignSchemas = {
  ...authoringSchemas,
  ...recordSchemas,
  ...routingSchemas,
  plugin: open({
    name: z.string().optional(),
    version: z.union([z.string(), z.number()]).nullish(),
    description: z.string().nullish(),
    strict: z.boolean().optional(),
    ...byListedField(() => places),
    commands: z.union([z.string(), z.array(z.string()), z.record(z.record(z.unknown()))]).nullish(),
    hooks: placesOrInline,
    mcpServers: placesOrInline,
  }).describe("A plugin's or extension's manifest, or its entry in a marketplace."),
  marketplace: open({
    metadata: open({ pluginRoot: z.string().optional() }).optional(),
    plugins: z.array(z.unknown()),
  }).describe("A list of plugins."),
  marketplaceSource: open({
    source: text,
    repo: text.optional(),
    url: text.optional(),
    path: z.string().optional(),
    ref: text.optional(),
    sha: z
      .string()
      .regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/)
      .optional(),
    package: text.optional(),
    version: text.optional(),
    registry: text.optional(),
    sha256: z
      .string()
      .regex(/^[0-9a-fA-F]{64}$/)
      .optional(),
  }).describe("Where a marketplace says that a plugin is."),
  mcpServer: open({
    type: z.string().optional(),
    command: text.optional(),
    args: z.array(z.string()).optional(),
    env: variables,
    env_vars: z.array(text).optional(),
    cwd: text.optional(),
    url: text.optional(),
    httpUrl: text.optional(),
    headers: variables,
    http_headers: variables,
    env_http_headers: variables,
    bearer_token_env_var: text.optional(),
  }).describe("An MCP server, as any agent's plugin writes it."),
  hookEvents: z.record(z.array(z.record(z.unknown()))).describe("Hooks, by event."),
  repository: open({
    id: z.number(),
    full_name: z.string().optional(),
    private: z.boolean().optional(),
    archived: z.boolean().optional(),
    disabled: z.boolean().optional(),
    permissions: z.record(z.boolean()).optional(),
  }).describe("GitHub's answer about a repository."),
  packument: open({
    "dist-tags": z.record(z.string()).optional(),
    versions: z.record(release).optional(),
    time: z.record(z.unknown()).optional(),
  }).describe("An npm registry's list of one package's versions."),
  registrySignatures: z.array(open({ keyid: text, sig: text })).describe("A version's `dist.signatures`."),
  registryKeys: open({
    keys: z.array(open({ keyid: text, key: text, expires: z.string().nullish() })),
  }).describe("The keys that an npm registry signs with."),
  attestations: open({ attestations: z.array(open({ predicateType: text, bundle: z.unknown() })) }).describe(
    "An npm registry's attestations of one version.",
  ),
  statement: open({
    _type: text,
    subject: z.array(open({ name: z.string().optional(), digest: z.record(z.string()) })).min(1),
    predicateType: text,
    predicate: z.unknown(),
  }).describe("An in-toto statement."),
  omsPredicate: open({
    serialization: open({ method: z.literal("files"), hash_type: z.literal("sha256") }),
    resources: z.array(open({ name: text, algorithm: z.literal("sha256"), digest: hash })),
  }).describe("The files that an OpenSSF Model Signing signature covers."),
  slsaPredicate: open({
    buildDefinition: open({ resolvedDependencies: z.array(material).optional() }).optional(),
    materials: z.array(material).optional(),
  }).describe("SLSA provenance, version 1 or 0.2."),
  siteIndex: open({ $schema: z.string().optional(), skills: z.array(z.unknown()) }).describe(
    "A well-known index of skills.",
  ),
  siteArtifact: open({ name: text, type: z.enum(["skill-md", "archive"]), url: text, digest }).describe(
    "An entry of a well-known index, version 0.2.",
  ),
  siteFolder: open({ name: text, files: z.array(text).min(1) }).describe(
    "An entry of a well-known index, version 0.1.",
  ),
  directory: open({ skills: z.array(z.unknown()) }).describe("The public directory's answer to a search."),
  directoryEntry: open({
    name: text,
    source: z.string().regex(/^\w[\w-]{0,99}\/[\w.-]{1,100}$/),
    installs: z.number().nonnegative().nullish(),
  }).describe("A skill in the public directory."),
};
