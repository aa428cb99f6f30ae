/** What a module that was compiled ahead of time says about itself. */
import { PREFIX } from "../abi.ts";

/** The leading part of the version, up to the first number that is not 0. The build fills it in. */
declare const SERIES: string;

export const STAMP: string = `${PREFIX}precompiled ${SERIES}`;

/** The file that is running. */
export interface Here {
  /** A URL or a path. */
  location: string;
  resolve?(specifier: string): string;
  /** By the key of a bundled package, or "*" for any: the file that holds it, relative to the output folder. */
  sideFiles?: Record<string, string>;
}

export interface Origin {
  stamp: string;
  here: Here;
  /** The file that the user wrote, as a relative URL. */
  source?: string;
  /** By specifier: "" for the project's own code, a package's URL, or its key in a bundle. Node resolves the rest. */
  targets?: Record<string, string>;
}
