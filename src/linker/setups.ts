/** Packages that a top-level statement may have configured. Other threads load their own copy, without that. */
import { pathToFileURL } from "node:url";
import { GoError } from "../errors.ts";
import { useExportCheck } from "../values/encode.ts";

/** A package's folder and its name. All its entry points may share state. */
const PACKAGE = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/;

/** Statements that have run: where each is, and the URL or path that it goes through. */
const unresolved: (() => [string, string])[] = [];
const statements = new Map<string, string>();

export function noteSetup(resolve: () => [string, string]): void {
  unresolved.push(resolve);
}

export function checkNotSetUp(url: string): void {
  while (unresolved.length > 0) {
    const [statement, location] = (unresolved.pop() as () => [string, string])();
    const folder = PACKAGE.exec(URL.canParse(location) ? location : pathToFileURL(location).href)?.[0];
    if (folder !== undefined) statements.set(folder, statement);
  }
  const match = statements.size === 0 ? null : PACKAGE.exec(url);
  const statement = match && statements.get(match[0]);
  if (!match || !statement) return;
  throw new GoError(
    "ERR_GO_CAPTURE",
    `The top-level statement at ${statement} calls or changes the package "${match[1]}", which a goroutine also uses. ` +
      "Each thread loads its own copy of a package, and that statement ran only on main. " +
      "If goroutines need its effect, move it into a function that they call. " +
      "If it is for main alone, write it as `void (…);`.",
  );
}

useExportCheck(checkNotSetUp);
