// A pool's task takes one argument.
import { hog } from "./hogs.js";

export { double } from "./tiny-task.js";

export const runHog = (args) => hog(...args);
