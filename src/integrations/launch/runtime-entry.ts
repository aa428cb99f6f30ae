/** What the runtime's bundle holds: the runtime, and what the package's other entries need of it. */
export { noteOwnFolder, notePrecompiled } from "../../linker/project.ts";
export * from "../../runtime.ts";
export * as decorators from "./decorators.ts";
