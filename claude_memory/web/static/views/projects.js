import { call } from "../api.js";
import { action } from "../corrections.js";
import { h } from "../dom.js";
import { day, plural } from "../format.js";
import { projectName } from "../frame.js";
import { live } from "../live.js";
import { empty, heading, howToStart, meta } from "../parts.js";
import { link } from "../route.js";

const onAll = (name, args) => call(`projects.${name}`, args, null);

export const projectsView = () => [
  heading("Projects", "One repository is one project, with all its clones and worktrees."),
  live(() => onAll("suggest"), drawSuggestions),
  live(() => onAll("listing"), drawProjects),
];

/** Resolves to the function that undoes it. */
async function join(suggestions) {
  for (const [target, own] of Map.groupBy(suggestions, (one) => one.target))
    await onAll("merge", { sources: own.map((one) => one.source), target });
  return async () => {
    for (const { source } of suggestions) await onAll("split", { root: source });
  };
}

async function split(source, target) {
  await onAll("split", { root: source });
  return () => onAll("merge", { sources: [source], target });
}

function drawSuggestions({ suggestions }) {
  const row = (one) =>
    h(
      ".row.fact",
      { "data-id": one.source },
      h(
        "",
        h(".title", h("code", one.source), " into ", projectName(one.target)),
        meta(plural(one.sessions, "session"), ...one.evidence),
      ),
      action("Merge", null, `Merged: ${one.source}`, () => join([one])),
    );
  const all = `Merged ${plural(suggestions.length, "project")}`;
  return (
    suggestions.length > 0 &&
    h(
      "section",
      h(
        "h2.with-actions",
        "Probably one project",
        suggestions.length > 1 && action("Merge all", null, all, () => join(suggestions)),
      ),
      h(".card.rows", suggestions.map(row)),
    )
  );
}

function drawProjects({ projects }) {
  if (!projects.length) return empty("projects", "No projects yet", howToStart());
  return h(
    "section",
    h("h2", "The most recently active first"),
    h(".card.rows", projects.map(row)),
  );
}

function row({ root, sessions, facts, last_active, joined }) {
  const part = (source) =>
    h(
      ".row.fact",
      h("code", source),
      action("Split", null, `Split off: ${source}`, () => split(source, root)),
    );
  return h(
    ".row",
    h("a.title", { href: link("brief", "", { project: root }) }, projectName(root)),
    meta(root, plural(sessions, "session"), plural(facts, "fact"), last_active && day(last_active)),
    joined.length > 0 &&
      h(
        "details.parts",
        { "data-id": root },
        h("summary", plural(joined.length, "joined folder")),
        joined.map(part),
      ),
  );
}
