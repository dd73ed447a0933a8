// What other tools record of the packages that they install: only the fields that `import` reads.

import { z } from "zod/v3";
import { open, text } from "./common.js";

const gitId = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);

const lockedSkill = open({
  source: text,
  sourceType: text,
  sourceUrl: z.string().optional(),
  sourceBaseUrl: z.string().optional(),
  ref: text.optional(),
  version: text.optional(),
  skillPath: z.string().optional(),
  computedHash: z.string().optional(),
  skillFolderHash: z.string().optional(),
  wellKnownDigest: z.string().optional(),
});

const apmDependency = open({
  repo_url: text,
  host: text.nullish(),
  port: z.string().regex(/^\d+$/).nullish(),
  registry_prefix: text.nullish(),
  is_insecure: z.boolean().nullish(),
  source: text.nullish(),
  local_path: text.nullish(),
  anchored_local_path: text.nullish(),
  virtual_path: text.nullish(),
  package_type: text.nullish(),
  resolved_commit: text.nullish(),
  resolved_ref: text.nullish(),
  resolved_tag: text.nullish(),
  constraint: text.nullish(),
  skill_subset: z.array(text).nullish(),
  deployed_files: z.array(text).nullish(),
  deployed_file_hashes: z.record(text).nullish(),
});

const marketplaces = z.record(z.unknown()).optional();

export const recordSchemas = {
  skillsLock: open({ version: z.number().int(), skills: z.record(lockedSkill) }).describe(
    "A lockfile of the `skills` command.",
  ),
  apmLock: open({
    dependencies: z.array(apmDependency).nullish(),
    mcp_servers: z.array(z.string()).nullish(),
    lsp_servers: z.array(z.string()).nullish(),
  }).describe("APM's lockfile."),
  ghMetadata: open({
    "github-repo": text,
    "github-tree-sha": gitId,
    "github-path": z.string(),
    "github-ref": text.optional(),
  }).describe("What `gh skill` adds to the `metadata` of a skill from a repository."),
  openskillsRecord: open({
    sourceType: z.enum(["git", "local"]),
    repoUrl: text.optional(),
    subpath: z.string().optional(),
    localPath: text.optional(),
  }).describe("The `.openskills.json` in a skill's folder."),
  claudePluginSettings: open({
    enabledPlugins: z.record(z.unknown()).optional(),
    extraKnownMarketplaces: marketplaces,
    additionalMarketplaces: marketplaces,
  }).describe("The plugins and marketplaces in Claude Code's settings."),
  claudeMarketplace: open({
    source: open({
      source: text,
      repo: text.optional(),
      url: text.optional(),
      path: text.optional(),
      ref: text.optional(),
      package: text.optional(),
    }),
  }).describe("Where Claude Code gets a marketplace."),
  claudeMarketplaces: z.record(z.unknown()).describe("The marketplaces that Claude Code knows, by name."),
  claudeInstalled: open({ version: z.number().int(), plugins: z.record(z.unknown()) }).describe(
    "Claude Code's list of the plugins that it has installed.",
  ),
  claudeCopies: z
    .array(
      open({
        scope: text.optional(),
        installPath: text,
        projectPath: text.optional(),
        gitCommitSha: z.string().optional(),
      }),
    )
    .describe("The copies of one plugin in that list."),
  geminiRecord: open({
    source: text,
    type: z.enum(["git", "github-release", "local", "link"]),
    ref: text.optional(),
    releaseTag: text.optional(),
  }).describe("The `.gemini-extension-install.json` in an extension's folder."),
  geminiEnablement: z
    .record(open({ overrides: z.array(z.string()).optional() }))
    .describe("The folders in which each extension of Gemini CLI is on or off."),
};
