/** Writes random functions that always end, and that log what they do. The same seed gives the same function. */

class Writer {
  #state;
  #names = 0;
  /** What code at the current place may use. */
  #scope = { variables: [], constants: [], functions: [], breaks: [], continues: [], isAsync: true };

  constructor(seed) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  }

  /** Xorshift. */
  #below(limit) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 4) % limit;
  }

  #pick(choices) {
    return choices[this.#below(choices.length)];
  }

  #name() {
    return `n${this.#names++}`;
  }

  #add(kind, item) {
    this.#scope[kind] = [...this.#scope[kind], item];
  }

  /** Declarations made by `write` end with it. */
  #within(changes, write) {
    const outer = this.#scope;
    this.#scope = { ...outer, ...changes };
    const text = write();
    this.#scope = outer;
    return text;
  }

  #target() {
    return this.#pick([...this.#scope.variables, ...this.#scope.variables, ...this.#scope.members]);
  }

  #await(text) {
    return this.#scope.isAsync ? `(await ${text})` : `log(${this.#below(9)})`;
  }

  #expression(depth) {
    const { variables, constants, functions } = this.#scope;
    if (depth <= 0) return `${this.#pick([this.#below(4), ...variables, ...constants.slice(-3)])}`;
    const part = () => this.#expression(depth - 1 - this.#below(2));
    const call = ({ name, isAsync }) => (isAsync ? this.#await(`${name}(${part()})`) : `${name}(${part()})`);
    return this.#pick([
      () => `log(${part()})`,
      () => `log(${part()})`,
      () => this.#await(this.#pick([() => `later(${part()})`, part])()),
      () => `(${part()} ${this.#pick(["+", "-", "^", "<", "&&", "||", "??", ","])} ${part()})`,
      () => `(${part()} ? ${part()} : ${part()})`,
      () => `(${this.#target()} ${this.#pick(["=", "+=", "^=", "||=", "&&=", "??="])} ${part()})`,
      () => `(${this.#target()}${this.#pick(["++", "--"])})`,
      () => (functions.length === 0 ? part() : call(this.#pick(functions))),
      () => (functions.length === 0 ? part() : call(functions.at(-1))),
      () => `[${part()}, ...[${part()}], ${part()}][${part()} & 1]`,
      () => `({ a: ${part()}, ...{ b: ${part()} }, m(x) { return log(this.a) + x; } }).m(${part()})`,
      () => `\`\${${part()}}\${${part()}}\`.length`,
      () => `Math.max(${part()}, ${part()})`,
      () => `(${part()} ? { log } : null)?.log(${part()})`,
      () => `([${this.#target()}, ${this.#target()} = ${part()}] = [${part()}])[0]`,
      () => `[${part()}, 1].${this.#pick(["some", "findIndex", "reduce"])}(${this.#function(depth - 1, false)})`,
      () => `(${part()} === 1 ? fail("${this.#name()}") : 0)`,
    ])();
  }

  #function(depth, isAsync, name) {
    const parameter = this.#name();
    const fallback = this.#below(4) > 0 ? "" : ` = ${this.#within({ isAsync: false }, () => this.#expression(1))}`;
    return this.#within({ isAsync, breaks: [], continues: [] }, () => {
      this.#add("variables", parameter);
      const head = name ? `function ${name}(${parameter}${fallback})` : `(${parameter}${fallback}) =>`;
      const body = !name && this.#below(2) ? this.#expression(depth) : this.#block(depth);
      return `${isAsync ? "async " : ""}${head} ${body}`;
    });
  }

  #statements(depth, count = 1 + this.#below(3)) {
    return Array.from({ length: count }, () => this.#statement(depth)).join("\n");
  }

  #block(depth) {
    return this.#within({}, () => `{\n${this.#statements(depth - 1)}\n}`);
  }

  #loop(depth) {
    const [label, i] = [this.#name(), this.#name()];
    const source = `[${this.#expression(1)}, ${this.#expression(1)}]`;
    const [head, tail = ""] = this.#pick([
      [`${label}: for (let ${i} = 0; ${i} < 2; ${i}++)`],
      [`${label}: for (var ${i} = 0; log(${i}) < 2; ${i} = log(${i} + 1))`],
      [`let ${i} = 0; ${label}: while (${i}++ < 2)`],
      [`let ${i} = 0; ${label}: do`, ` while (log(++${i}) < 2);`],
      [`${label}: for (const ${i} in ${source})`],
      [`${label}: for (const ${i} of ${source})`],
      [`${label}: for ${this.#scope.isAsync ? "await " : ""}(const ${i} of closing(${source}))`],
    ]);
    const { breaks, continues, constants } = this.#scope;
    const inside = {
      breaks: [...breaks, label, ""],
      continues: [...continues, label, ""],
      constants: [...constants, i],
    };
    return `${head} ${this.#within(inside, () => this.#block(depth))}${tail}`;
  }

  #switch(depth) {
    const value = this.#expression(2);
    const clauses = ["case 0", `case ${this.#expression(1)}`, "case 1"];
    clauses.splice(this.#below(5), 1, "default");
    const write = () => clauses.map((clause) => `${clause}: ${this.#block(depth - 1)}`).join("\n");
    return `switch (${value} & 3) {\n${this.#within({ breaks: [...this.#scope.breaks, ""] }, write)}\n}`;
  }

  #jump() {
    const { breaks, continues } = this.#scope;
    const jumps = [...breaks.map((label) => `break ${label}`), ...continues.map((label) => `continue ${label}`)];
    const jump = this.#pick([...jumps, `return ${this.#expression(2)}`, `throw ${this.#expression(1)}`]);
    return `if (${this.#expression(1)} & 1) ${jump};`;
  }

  #declaration(depth) {
    const name = this.#name();
    const isAsync = this.#below(3) === 0;
    const [kind, item, text] = this.#pick([
      () => ["variables", name, `${this.#pick(["let", "var"])} ${name} = ${this.#expression(2)};`],
      () => ["variables", name, `let ${name};`],
      () => ["constants", name, `const { ${name} = ${this.#expression(1)} } = { ${name}: ${this.#expression(1)} };`],
      () => ["functions", { name, isAsync }, `const ${name} = ${this.#function(depth, isAsync)};`],
      () => ["functions", { name, isAsync }, this.#function(depth, isAsync, name)],
    ])();
    this.#add(kind, item);
    return text;
  }

  #statement(depth) {
    const simple = [() => `log(${this.#expression(2)});`, () => `${this.#expression(3)};`, () => this.#jump()];
    if (depth <= 0) return this.#pick(simple)();
    const block = () => this.#block(depth);
    const label = this.#name();
    return this.#pick([
      ...simple,
      () => this.#declaration(depth - 1),
      () => this.#declaration(depth - 1),
      () => this.#loop(depth),
      () => this.#loop(depth),
      () => this.#switch(depth),
      () => `if (${this.#expression(2)}) ${block()} else ${block()}`,
      () => `${label}: ${this.#within({ breaks: [...this.#scope.breaks, label] }, block)}`,
      () => `try ${block()} catch (error) { log(error); ${block()} }`,
      () => `try ${block()} ${this.#below(2) ? `catch ${block()} ` : ""}finally ${block()}`,
      () =>
        this.#scope.keeps
          ? `kept.push(${this.#within({ isAsync: false }, () => `() => ${this.#expression(1)}`)});`
          : ";",
    ])();
  }

  /** Objects pin a goroutine and promises entangle it, so only some functions have each. */
  body() {
    const [keeps, countsTurns] = [this.#below(2) === 0, this.#below(4) === 0];
    const start = [
      "let a = 1, b = 2;",
      keeps ? "const kept = [], object = { x: 3 };" : "",
      countsTurns ? "let turns = 0; (async () => { for (; turns < 200; turns++) await null; })();" : "",
    ];
    const scope = { keeps, variables: ["a", "b"], members: keeps ? ["object.x", 'object[log("x")]'] : [] };
    const statements = this.#within({ ...scope, constants: countsTurns ? ["turns"] : [] }, () =>
      this.#statements(2 + this.#below(2), 3),
    );
    const end = `log([a, b]); ${countsTurns ? "log(turns);" : ""} ${keeps ? "log(object); kept.splice(0).forEach(attempt);" : ""}`;
    return `${start.join(" ")}\ntry {\n${statements}\n} finally { ${end} }`;
  }
}

/** A module that exports one function for each of `count` seeds. */
export function randomModule(firstSeed, count) {
  const functions = Array.from({ length: count }, (_, index) => {
    const seed = firstSeed + index;
    return `export async function seed${seed}() {\n${new Writer(seed).body()}\n}`;
  });
  return `import { attempt, fail, later, log } from "./trace.js";
function* closing(items) { try { yield* items; } finally { log("closed"); } }
${functions.join("\n")}`;
}
