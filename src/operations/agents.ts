import { agents } from "../agents/table.js";

export const agentIds = agents.map(({ id }) => id).toSorted();
