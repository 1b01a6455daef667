import { spawnSync } from "node:child_process";

// roshctl fills this in.
const { hook } = SETTINGS;

export const Rosh = async ({ directory }) => {
  const agents = new Map(); // by session
  const parents = new Map(); // the session that started each subagent's
  let config = {};

  // A session whose agent is not known yet counts as planning.
  const isPlanning = (session) =>
    (agents.get(session) ?? "plan") === "plan" ||
    (parents.has(session) && isPlanning(parents.get(session)));

  return {
    config: async (merged) => {
      config = merged;
    },
    event: async ({ event }) => {
      const { id, parentID } = event.type === "session.created" ? event.properties.info : {};
      if (parentID) parents.set(id, parentID);
    },
    "chat.message": async ({ sessionID }, { message }) => {
      agents.set(sessionID, message.agent);
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "bash" || !isPlanning(sessionID)) return;
      const configs = [config, config.agent?.[agents.get(sessionID)] ?? {}].map(
        ({ permission, tools }) => ({ permission, tools }),
      );
      const input = JSON.stringify({ cwd: directory, tool_input: args, configs });
      const ended = spawnSync(hook[0], hook.slice(1), { input, encoding: "utf8" });
      if (ended.status !== 0) throw new Error(ended.stderr || `${hook[0]} could not be run`);
      const ruling = JSON.parse(ended.stdout);
      if (ruling.kind === "deny") throw new Error(ruling.reason);
      if (ruling.arguments) args.command = ruling.arguments.command;
    },
  };
};
