/**
 * Random functions that always end, and that log what they do. A function is written from a list of choices, so
 * fast-check can shrink it: the first alternative is the simplest, and it is taken once the list has run out.
 */
import fc from "fast-check";

export const choices = fc.array(fc.noBias(fc.nat(5039)), { maxLength: 400, size: "max" });

/** Plain Node is the judge, so it has to be able to run the program. */
export const hasUsing = Number.parseInt(process.versions.node, 10) >= 24;

class Writer {
  #choices;
  #taken = 0;
  #names = 0;
  /** What code at the current place may use. */
  #scope = { variables: [], constants: [], members: [], functions: [], breaks: [], continues: [], isAsync: true };

  constructor(list) {
    this.#choices = list;
  }

  #below(limit) {
    return (this.#choices[this.#taken++] ?? 0) % limit;
  }

  #pick(alternatives) {
    return alternatives[this.#below(alternatives.length)];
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
    return this.#pick([...this.#scope.variables, ...this.#scope.members]);
  }

  #await(text) {
    return this.#scope.isAsync ? `(await ${text})` : `log(${this.#below(9)})`;
  }

  #expression(depth) {
    const { variables, constants, members, functions, isAsync } = this.#scope;
    if (depth <= 0) return `${this.#pick([this.#below(4), ...variables, ...constants.slice(-3), ...members])}`;
    const part = () => this.#expression(depth - 1 - this.#below(2));
    const call = ({ name, isAsync }) => (isAsync ? this.#await(`${name}(${part()})`) : `${name}(${part()})`);
    const callAny = () => (functions.length === 0 ? part() : call(this.#pick(functions)));
    return this.#pick([
      () => this.#expression(0),
      () => `log(${part()})`,
      () => `log(${part()})`,
      () => `log(${part()})`,
      () => this.#await(this.#pick([() => `later(${part()})`, part])()),
      () => `(${part()} ${this.#pick(["+", "-", "^", "<", "==="])} ${part()})`,
      () => `(${part()} ${this.#pick(["&&", "||", "??", ","])} ${part()})`,
      () => `(${this.#pick(["!", "- ", "void ", "typeof "])}${part()})`,
      () => `(${part()} ? ${part()} : ${part()})`,
      () => `(${this.#target()} ${this.#pick(["=", "+=", "^=", "||=", "&&=", "??="])} ${part()})`,
      () => `(${this.#target()}${this.#pick(["++", "--"])})`,
      callAny,
      callAny,
      () => (functions.length === 0 ? part() : call(functions.at(-1))),
      () => `Math.max(${part()}, ${part()})`,
      () => `(${part()} === 1 ? fail("${this.#name()}") : 0)`,
      () => this.#objectExpression(depth, part),
      () => this.#objectExpression(depth, part),
      () => this.#objectExpression(depth, part),
      () => (isAsync && this.#below(3) === 0 ? this.#branches(depth, part) : part()),
    ])();
  }

  #objectExpression(depth, part) {
    return this.#pick([
      () => `[${part()}, ...[${part()}], ${part()}][${part()} & 1]`,
      () => `({ a: ${part()}, ...{ b: ${part()} }, m(x) { return log(this.a) + x; } }).m(${part()})`,
      () => `log({ [${part()}]: ${part()}, [noisy(${part()})]: ${part()} }).x`,
      () => `\`\${${part()}}\${noisy(${part()})}\${${part()}}\`.length`,
      () => `tag\`\${${part()}}\${${part()}}\``,
      () => `(${part()} ? { log } : null)?.log(${part()})`,
      () => `(${part()} ? { a: { log } } : {}).a?.[log("log")]?.(${part()})`,
      () => `([${this.#target()}, ${this.#target()} = ${part()}] = [${part()}])[0]`,
      () => `({ v: ${this.#target()}, [${part()}]: ${this.#target()} = ${part()} } = watched(${part()})).v`,
      () => `[${part()}, 1].${this.#pick(["some", "findIndex", "reduce"])}(${this.#function(depth - 1, false)})`,
      () => `(noisy(${part()}) ${this.#pick(["+", "<", "*"])} noisy(${part()}) + ${part()})`,
      () => `(watched(${part()})[${this.#pick(['"v"', 'log("v")'])}] ${this.#pick(["=", "+=", "&&="])} ${part()})`,
      () => `watched(${part()}).method(${part()}, ...closing([${part()}]), ${part()})`,
      () => `new Base(${part()}, ${part()}).twice(${part()})`,
      () => `(delete log({ 1: 1 })[${part()}], ${part()} in log({ 1: 1 }))`,
    ])();
  }

  /** Async functions that run side by side. */
  #branches(depth, part) {
    return `(await Promise.allSettled([${part()}, 1].map(${this.#function(depth - 1, true)})))[0].value`;
  }

  /** Calls `write` with the text of a parameter list, in a scope that has the parameters. */
  #withParameters(isAsync, write) {
    const [first, second] = [this.#name(), this.#name()];
    const fallback = () => this.#within({ isAsync: false }, () => this.#expression(2));
    return this.#within({ isAsync, breaks: [], continues: [] }, () => {
      const plain = this.#below(3) < 2;
      const head = plain || this.#below(2) ? first : `${first} = ${fallback()}`;
      this.#add("variables", first);
      if (plain) return write(head);
      const tail = this.#pick([() => `{ v: ${second} = ${fallback()} } = {}`, () => `...[${second}]`])();
      this.#add("variables", second);
      return write(`${head}, ${tail}`);
    });
  }

  #function(depth, isAsync, name) {
    const prefix = isAsync ? "async " : "";
    if (name === undefined) {
      return this.#withParameters(
        isAsync,
        (list) => `${prefix}(${list}) => ${this.#below(2) ? this.#block(depth) : `(${this.#expression(depth)})`}`,
      );
    }
    // It has a `this` of its own, and sometimes uses its `arguments`.
    const { members, functions, constants } = this.#scope;
    const isFree = (text) => !/this|super|arguments/.test(text);
    const outside = { members: members.filter(isFree), functions: functions.filter((fn) => isFree(fn.name)) };
    return this.#within({ ...outside, constants: constants.filter(isFree) }, () =>
      this.#withParameters(isAsync, (list) => {
        if (this.#below(4) === 3) this.#add("constants", "arguments[arguments.length - 1]");
        return `${prefix}function ${name}(${list}) ${this.#block(depth)}`;
      }),
    );
  }

  /** Its methods call only earlier ones, so they end. */
  #class(depth, name, isAsync) {
    const { members, constants, functions } = this.#scope;
    const isFree = (text) => !/this|super|arguments/.test(text);
    const inside = {
      isAsync: false,
      members: members.filter(isFree),
      constants: constants.filter(isFree),
      functions: functions.filter((fn) => isFree(fn.name)),
    };
    const method = (head, async) => this.#withParameters(async, (list) => `${head}(${list}) ${this.#block(depth)}`);
    const parts = this.#within(inside, () => {
      const written = [`#field = ${this.#expression(1)};`];
      for (const member of ["this.#field", "this.v", "this.#accessor"]) this.#add("members", member);
      for (const constant of ["super.doubled", "(#field in this)"]) this.#add("constants", constant);
      this.#add("functions", { name: this.#pick(["super.twice", "super.twice?."]) });
      written.push("get #accessor() { return log(this.#field); }", "set #accessor(v) { this.#field = log(v); }");
      written.push(method("#hidden", false));
      this.#add("functions", { name: this.#pick(["this.#hidden", "this.#hidden?.", "this?.#hidden"]) });
      return [...written, method(`${isAsync ? "async " : ""}run`, isAsync)];
    });
    return `const ${name} = new class ${this.#pick(["", this.#name()])} extends Base {\n${parts.join("\n")}\n}(1);`;
  }

  #statements(depth, count = 1 + this.#below(3)) {
    return Array.from({ length: count }, () => this.#statement(depth)).join("\n");
  }

  #block(depth) {
    return this.#within({}, () => `{\n${this.#statements(depth - 1)}\n}`);
  }

  #loop(depth) {
    const [label, i] = [this.#name(), this.#name()];
    const source = () => `[${this.#expression(1)}, ${this.#expression(1)}]`;
    const asyncSource = () => `${this.#pick(["closing", "closingLater"])}(${source()})`;
    const [head, tail = ""] = this.#pick([
      () => [`${label}: for (let ${i} = 0; ${i} < 2; ${i}++)`],
      () => [`${label}: for (var ${i} = 0; log(${i}) < 2; ${i} = log(${i} + 1))`],
      () => [`let ${i} = 0; ${label}: while (${i}++ < 2)`],
      () => [`let ${i} = 0; ${label}: do`, ` while (log(++${i}) < 2);`],
      () => [`${label}: for (const ${i} in ${source()})`],
      () => [`${label}: for (const ${i} of ${source()})`],
      () => [`${label}: for (const [${i} = ${this.#expression(1)}] of closing([[], ${source()}]))`],
      () => [`${label}: for ${this.#scope.isAsync ? `await (const ${i} of ${asyncSource()})` : `(let ${i} of "12")`}`],
    ])();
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
    const isAsync = this.#below(3) === 2;
    const [kind, item, text] = this.#pick([
      () => ["variables", name, `${this.#pick(["let", "var"])} ${name} = ${this.#expression(2)};`],
      () => ["variables", name, `let ${name};`],
      () => ["constants", name, `const { ${name} = ${this.#expression(1)} } = { ${name}: ${this.#expression(1)} };`],
      () => ["functions", { name, isAsync }, `const ${name} = ${this.#function(depth, isAsync)};`],
      () => ["functions", { name, isAsync }, this.#function(depth, isAsync, name)],
      () => ["functions", { name: `${name}.run`, isAsync }, this.#class(depth, name, isAsync)],
      () => ["constants", name, `const ${name} = ${this.#expression(2)};`],
      () => ["constants", "0", `${hasUsing ? "using" : "const"} ${name} = resource(${this.#expression(1)});`],
    ])();
    this.#add(kind, item);
    return kind === "functions" && (this.#scope.isAsync || !isAsync)
      ? `${text} log(${isAsync ? "await " : ""}${item.name}(${this.#expression(0)}));`
      : text;
  }

  /** A closure that is called at the end, and one that may be called before its variable has a value. */
  #closure() {
    if (this.#scope.keeps && this.#below(4) < 3)
      return `kept.push(${this.#within({ isAsync: false }, () => `() => ${this.#expression(1)}`)});`;
    const [read, value] = [this.#name(), this.#name()];
    return `const ${read} = () => log(${value}); attempt(${read}); let ${value} = ${this.#expression(1)}; ${read}();`;
  }

  #statement(depth) {
    const simple = [() => `log(${this.#expression(2)});`, () => `(${this.#expression(3)});`, () => this.#jump()];
    if (depth <= 0) return this.#pick(simple)();
    const block = () => this.#block(depth);
    const label = this.#name();
    return this.#pick([
      ...simple,
      () => this.#declaration(depth - 1),
      () => this.#declaration(depth - 1),
      () => this.#declaration(depth - 1),
      () => this.#loop(depth),
      () => this.#loop(depth),
      () => this.#switch(depth),
      () => `if (${this.#expression(2)}) ${block()} else ${block()}`,
      () => `${label}: ${this.#within({ breaks: [...this.#scope.breaks, label] }, block)}`,
      () => `try ${block()} catch (error) { log(error); ${block()} }`,
      () => `try ${block()} ${this.#below(2) ? `catch ${block()} ` : ""}finally ${block()}`,
      () => this.#closure(),
    ])();
  }

  /** Objects pin a goroutine and promises entangle it, so only some functions have each. */
  body() {
    const [keeps, countsTurns] = [this.#below(3) === 2, this.#below(5) === 4];
    const start = [
      "let a = 1, b = 2;",
      keeps ? "const kept = [], object = { x: 3 };" : "",
      countsTurns ? "let turns = 0; (async () => { for (; turns < 200; turns++) await null; })();" : "",
    ];
    const scope = { keeps, variables: ["a", "b"], members: keeps ? ["object.x", 'object[log("x")]'] : [] };
    const statements = this.#within({ ...scope, constants: countsTurns ? ["turns"] : [] }, () =>
      this.#statements(1 + this.#below(3), 2),
    );
    const end = `log(a); log(b); ${countsTurns ? "log(turns);" : ""} ${keeps ? "log(object); kept.splice(0).forEach(attempt);" : ""}`;
    return `${start.join(" ")}\ntry {\n${statements}\n} finally { ${end} }`;
  }
}

export function programFrom(list, name) {
  return `export async function ${name}() {\n${new Writer(list).body()}\n}`;
}

/** A module that exports `program0`, `program1` and so on, one for each list of choices. */
export function moduleFrom(lists) {
  return `import { attempt, fail, later, log } from "./trace.js";
import { Base, closing, closingLater, noisy, resource, tag, watched } from "./props.js";
${lists.map((list, index) => programFrom(list, `program${index}`)).join("\n")}`;
}
