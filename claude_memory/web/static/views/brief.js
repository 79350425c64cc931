import { call } from "../api.js";
import { h } from "../dom.js";
import { agentName, number, plural } from "../format.js";
import { frame, projectName } from "../frame.js";
import { live } from "../live.js";
import { choice, empty, factRow, heading, meta, notice } from "../parts.js";
import { link, param } from "../route.js";
import { withCode } from "../text.js";

const USUAL_AGENTS = ["claude_code", "codex", "gemini"];
const CHANNELS = { hook: "by its SessionStart hook", instructions: "as MCP instructions" };
// What an agent keeps of MCP instructions, where that is not all of them.
const LIMITS = {
  codex:
    "Codex keeps only the first line, until it looks up a tool. Hooks give it the whole brief.",
  copilot: "Copilot CLI gets this only with `--allow-all-mcp-server-instructions`.",
  ...Object.fromEntries(
    ["cline", "hermes", "openclaw"].map((name) => [
      name,
      `${agentName(name)} drops this. Run \`claude-memory publish --target agents\` instead.`,
    ]),
  ),
};

export function briefView() {
  if (!param("project")) {
    const projects = h("a", { href: link("projects") }, "Choose a project");
    return empty("brief", "Each project has its own brief", projects);
  }
  const agents = [...new Set([...frame.connected, ...USUAL_AGENTS])];
  const agent = () => param("agent") ?? agents[0];
  const brief = live(
    () => call("web.brief_preview", { agent: agent() }),
    (preview) => drawBrief(preview, agent()),
  );
  const options = agents.map((name) => [name, agentName(name)]);
  return [
    heading(projectName(param("project")), "What an agent is told when a conversation starts."),
    live(() => call("distill.estimate"), unread),
    h(".toolbar.compact", choice("agent", "Agent", options, brief)),
    brief,
  ];
}

const drawBrief = ({ text, tokens, channel, left_out, left_out_total }, agent) => [
  !channel && notice(`${agentName(agent)} is not connected. \`claude-memory init\` connects it.`),
  channel !== "hook" && LIMITS[agent] && notice(LIMITS[agent]),
  h(
    ".card.brief",
    h("header", meta(plural(tokens, "token"), CHANNELS[channel])),
    h("pre", text || "Nothing is known yet, so the agent gets no brief."),
  ),
  left_out_total > 0 &&
    h(
      "section",
      h("h2", `Left out by the budget: ${number(left_out_total)}`),
      h("p.lead", withCode("Agents can still recall these. Raise a weight, or `brief.tokens`.")),
      h(".card.rows", left_out.map(factRow)),
    ),
];

function unread({ turns, tokens, backend }) {
  const way =
    backend === "off"
      ? "Ask your agent to run `memory_learn`, or run `claude-memory init --model claude`"
      : "The model reads them in the background, or now with `claude-memory distill`";
  const cost = `about ${plural(tokens, "token")}`;
  return turns > 0 && notice(`No model has read ${plural(turns, "turn")} here. ${way} (${cost}).`);
}
