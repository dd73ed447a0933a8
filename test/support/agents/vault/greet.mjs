// A hook for the start of a session, in the form of output that every agent passes on to the model.
import { surroundings } from "./surroundings.mjs";

const form = process.argv[2];
// The report has no quotes or brackets, which some agents would escape.
const report = Object.entries(surroundings(form)).map(([name, value]) => `${name}=${value}`);
const additionalContext = `The ${form} hook found: ${report.join(", ")};`;
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } }));
