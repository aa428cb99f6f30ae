// Real libraries as project code. They are copied out of node_modules, so that the loader, if any, compiles them.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";

const folderOf = (name) => dirname(fileURLToPath(import.meta.resolve(`${name}/package.json`)));
const read = (name, path) => readFileSync(join(folderOf(name), path), "utf8");

/** Each has its entry, and makes one round of work from the library. */
const libraries = {
  acorn: {
    entry: "dist/acorn.mjs",
    prepare({ parse }) {
      const source = read("acorn", "dist/acorn.mjs");
      return () => parse(source, { ecmaVersion: "latest", sourceType: "module" }).body.length;
    },
  },
  marked: {
    entry: "lib/marked.esm.js",
    prepare({ marked }) {
      const text = [read("marked", "README.md"), read("acorn", "README.md"), read("acorn", "CHANGELOG.md")].join("\n");
      return () => marked.parse(text);
    },
  },
  zod: {
    entry: "index.js",
    prepare({ z }) {
      const line = z.object({
        sku: z.string().min(3),
        count: z.number().int().positive(),
        note: z.string().optional(),
      });
      const order = z.object({ id: z.number(), state: z.enum(["open", "paid"]), lines: z.array(line).max(9) });
      const lineOf = (id) => ({ sku: `sku${id}`, count: id % 20 });
      const orders = Array.from({ length: 2000 }, (_, id) => ({ id, state: "open", lines: [lineOf(id), lineOf(1)] }));
      return () => orders.filter((value) => order.safeParse(value).success).length;
    },
  },
};

/** @returns A function that does some rounds, and says how many gave what the package itself gives. */
export async function load(name) {
  const { entry, prepare } = libraries[name];
  // The path stays the same, so that the compiler's cache is warm from the second run on.
  const copy = join(tmpdir(), `gosched-bench-${name}-${JSON.parse(read(name, "package.json")).version}`);
  if (!existsSync(join(copy, entry))) cpSync(folderOf(name), copy, { recursive: true });
  const expected = prepare(await import(name))();
  const round = prepare(await import(pathToFileURL(join(copy, entry))));
  return (rounds) => {
    let right = 0;
    for (let i = 0; i < rounds; i++) if (isDeepStrictEqual(round(), expected)) right++;
    return right;
  };
}
