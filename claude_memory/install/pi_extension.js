// Installed by `claude-memory init`, and removed by `claude-memory uninstall`.
// pi does not show the model an MCP server's instructions, which hold the project's brief. This
// extension asks the server in ../mcp.json for them once a session, and adds them to the prompt.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";

const TIMEOUT_MS = 10_000;
const GREETING = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "pi-extension", version: "1" },
  },
};

async function instructionsFor(cwd) {
  const settings = JSON.parse(await readFile(new URL("../mcp.json", import.meta.url), "utf8"));
  const server = settings.mcpServers?.["claude-memory"];
  if (!server || server.enabled === false) return "";
  const options = { cwd, env: { ...process.env, ...server.env }, timeout: TIMEOUT_MS };
  const reply = await new Promise((resolve, reject) => {
    const done = (error, output) => (error ? reject(error) : resolve(output));
    const { stdin } = execFile(server.command, server.args, options, done);
    stdin.on("error", reject).end(`${JSON.stringify(GREETING)}\n`);
  });
  const { result, error } = JSON.parse(reply);
  if (error) throw new Error(error.message);
  return result.instructions;
}

export default function (pi) {
  let brief;
  pi.on("session_start", (_event, context) => {
    brief = instructionsFor(context.cwd).catch((error) => {
      context.ui.notify(`claude-memory gave no brief: ${error.message}`, "warning");
    });
  });
  pi.on("before_agent_start", async ({ systemPrompt }) => {
    const text = await brief;
    // A project can have a copy of this extension too.
    if (text && !systemPrompt.includes(text)) return { systemPrompt: `${systemPrompt}\n\n${text}` };
  });
}
