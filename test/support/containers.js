// Mounts and other users, as a container has them. These need root, and a mount namespace of their own.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { checkout, sandbox } from "./sandbox.js";

if (process.env.npm_lifecycle_event !== "test:containers")
  throw new Error("These tests mount file systems. Run them as root, with `npm run test:containers`.");

/** Mounts something until the test ends, and returns a function that unmounts it earlier. */
export function mount(...args) {
  execFileSync("mount", args);
  let isMounted = true;
  const unmount = () => {
    if (isMounted) execFileSync("umount", ["--lazy", args.at(-1)]);
    isMounted = false;
  };
  onTestFinished(unmount);
  return unmount;
}

/** Makes a path a mount of its own. It stays on the same device, as a volume of Docker's often does. */
export const bind = (path, ...flags) => mount("--bind", ...flags, path, path);

/** Makes all that a folder holds the lower layer of an overlay, as an image's files are. */
export function overlay(path) {
  const layers = fs.mkdtempSync(`${path}-layers-`);
  const unmountLayers = mount("-t", "tmpfs", "none", layers);
  for (const name of ["upper", "work"]) fs.mkdirSync(join(layers, name));
  const options = `lowerdir=${path},upperdir=${layers}/upper,workdir=${layers}/work,redirect_dir=off`;
  const unmount = mount("-t", "overlay", "-o", options, "overlay", path);
  return () => {
    unmount();
    unmountLayers();
    fs.rmdirSync(layers);
  };
}

const bindFolders = (project, folders) =>
  folders.map((folder) => {
    fs.mkdirSync(project.at(folder), { recursive: true });
    return bind(project.at(folder));
  });

const configFiles = [".mcp.json", ".claude/settings.json", "AGENTS.md", "skillpm.json", "skillpm-lock.json"];

/** Each mounts a project in one way, and returns the functions that unmount it. */
export const layouts = {
  "agents' folders that are mounts": (project) => bindFolders(project, [".agents", ".claude"]),
  "skills folders that are mounts": (project) => bindFolders(project, [".agents/skills", ".claude/skills"]),
  "config files that are mounts": (project) =>
    configFiles.filter(project.has).map((file) => bind(project.at(file))),
  "a lower layer of an overlay": (project) => [overlay(project.path)],
};

/** The project in a layout. Each copy of it has that layout too, so on an overlay a wreck lies in the lower layer. */
export function laidOut(project, layout) {
  const unmounts = layouts[layout](project);
  return {
    ...project,
    copy: (name) => laidOut(project.copy(name), layout),
    unmount: () => unmounts.map((unmount) => unmount()),
  };
}

export const user = 54321;

/** A sandbox whose commands run as a user other than root, unless they are given `asRoot`. */
export function userSandbox() {
  // The checkout and Node may lie where only root can go.
  const tools = fs.mkdtempSync(join(tmpdir(), "skillpm-tools-"));
  onTestFinished(() => {
    fs.rmdirSync(join(tools, "checkout"));
    fs.rmSync(tools, { recursive: true });
  });
  fs.chmodSync(tools, 0o755);
  fs.mkdirSync(join(tools, "checkout"));
  fs.writeFileSync(join(tools, "node"), "");
  mount("--bind", checkout, join(tools, "checkout"));
  mount("--bind", process.execPath, join(tools, "node"));
  const box = sandbox({
    gitConfig: "[safe]\ndirectory = *\n",
    startNode: (args, options) =>
      spawn(
        join(tools, "node"),
        args.map((word) => word.replace(checkout, `${tools}/checkout/`)),
        options.env.AS_ROOT ? options : { ...options, uid: user, gid: user },
      ),
  });
  return { ...box, giveToUser: () => execFileSync("chown", ["-hR", `${user}:${user}`, box.root]) };
}

export const asRoot = { env: { AS_ROOT: "1" } };
