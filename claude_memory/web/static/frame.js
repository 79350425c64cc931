// What every view needs to know: the projects with their labels, and the connected agents.

import { call } from "./api.js";

export const frame = { projects: [], connected: [] };

export const loadFrame = async () => Object.assign(frame, await call("web.frame", {}, null));

export const projectName = (root) =>
  root ? (frame.projects.find((project) => project.root === root)?.label ?? root) : "Every project";
