import { execFile } from "node:child_process";
import { createBashToolDefinition, createLocalBashOperations } from "@earendil-works/pi-coding-agent";

// roshctl fills these in.
const { hook, rosh, bash, description } = SETTINGS;

function consult(event, signal) {
  return new Promise((resolve, reject) => {
    const child = execFile(hook[0], hook.slice(1), { signal }, (error, output, errors) =>
      error ? reject(new Error(errors || error.message)) : resolve(JSON.parse(output)),
    );
    child.stdin.on("error", () => {}); // the callback above reports why it ended
    child.stdin.end(JSON.stringify(event));
  });
}

async function isApproved(command, context, signal) {
  const event = { cwd: context.cwd, tool_input: { command } };
  const { title, question } = await consult(event, signal);
  if (!question) return false;
  if (!(await context.ui.confirm(title, question, { signal }))) {
    throw new Error("rosh: refused, nothing was run: the user declined this line");
  }
  return (await consult({ ...event, approved: true }, signal)).approved;
}

export default function (pi) {
  const toolFor = (folder, shellPath) =>
    createBashToolDefinition(folder, { operations: createLocalBashOperations({ shellPath }) });

  pi.registerTool({
    ...toolFor(process.cwd(), rosh),
    name: "bash_readonly",
    label: "bash (read-only)",
    description,
    promptSnippet: "Run bash commands that only read (ls, grep, find, git log)",
    async execute(id, parameters, signal, onUpdate, context) {
      const approved = context.hasUI && (await isApproved(parameters.command, context, signal));
      const tool = toolFor(context.cwd, approved ? bash : rosh);
      return tool.execute(id, parameters, signal, onUpdate, context);
    },
  });
}
