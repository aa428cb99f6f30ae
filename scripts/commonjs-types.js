/** TypeScript takes a declaration's format from its package, so `require` needs the same files in a second one. */
import { cpSync, writeFileSync } from "node:fs";

const folder = new URL("../dist/commonjs-types/", import.meta.url);
cpSync(new URL("../dist/types/", import.meta.url), folder, { recursive: true });
writeFileSync(new URL("package.json", folder), '{ "type": "commonjs" }\n');
