/** Fragments that say more about a URL than its file does. */

/** Marks the URL of a side file that holds bundled packages. The package's key follows. */
export const BUNDLED = "#bundled=";
/** Marks the URL of a module that was compiled ahead of time. The relative URL of its source follows. */
export const SOURCE = "#source=";
