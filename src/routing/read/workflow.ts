import { basename, dirname } from "node:path";
import { invalidFile } from "../../manifest/json.js";
import type { Location, Workflow } from "../entry.js";
import { readForeign, textsOf } from "./reading.js";

export const workflowFileName = "workflow.json";
export const playbookFileName = "PLAYBOOK.md";

export function readWorkflow({ file, path, home }: Location): Workflow {
  const contract = readForeign("workflow", file, path);
  if (!contract) throw invalidFile(path, " is missing");
  return {
    kind: "workflow",
    name: textsOf(contract.id)[0] ?? basename(dirname(file)),
    description: textsOf([contract.description, contract.goal, contract.title])[0] ?? "",
    file,
    path,
    home,
    contract,
  };
}
