import { attempt, later, log } from "../trace.js";

class Tally {
  #count = 0;
  #steps = [1, 2];
  #onChange = null;
  static #describe(value) {
    for (let i = 0; i < 2; i++) log([this?.name, value]);
    return value;
  }
  static describe(value) {
    return Tally.#describe(value);
  }
  get #doubled() {
    return log(2 * this.#count);
  }
  set #doubled(value) {
    this.#count = log(value) / 2;
  }
  #add(step) {
    this.#count += log(step);
    return this.#onChange?.(log("argument"));
  }
  async #addLater(step) {
    this.#count += await later(step);
  }
  async everyUse(other) {
    for (const step of this.#steps) this.#add(step);
    this.#onChange = function (word) {
      return log([word, this instanceof Tally]);
    };
    this.#add(this.#count++);
    await this.#addLater(3);
    [this.#count, other.#count = log(7)] = [this.#doubled];
    for (this.#count of [4, 5]) log(this.#count);
    this.#doubled ||= log("not reached");
    this.#doubled **= log(2);
    this.#onChange`tagged`;
    log([#count in log(other), #add in {}, other?.#count, this.#add.name, this.#add === other.#add]);
    attempt(() => log({}).#count);
    attempt(() => #count in log(1));
    attempt(() => {
      this.#add = log(1);
    });
    return [...this.#steps].sort((a, b) => this.#compare(a, b));
  }
  chains(other) {
    for (const value of [other, null])
      log([value?.#steps.at(-1), value?.#compare(1, log(2)), { value }?.value?.#count]);
    return other?.#steps.push(3);
  }
  chainsThatRunNatively(other) {
    return [(other?.#compare)(1, 2), (() => other)?.().#count];
  }
  #compare(a, b) {
    return log(b - a);
  }
  nested() {
    const outer = this;
    return new (class {
      #own = log(1);
      sum() {
        for (;;) return log(this.#own + outer.#count);
      }
    })().sum();
  }
  hidesItsName(Tally) {
    for (;;) return log([Tally, this.#count]);
  }
}

export async function privateMembers() {
  const tally = new Tally();
  log([tally.chains(tally), tally.chainsThatRunNatively(tally)]);
  return [await tally.everyUse(new Tally()), tally.nested(), tally.hidesItsName(1), Tally.describe(2)];
}

export function eachEvaluationHasItsOwnBrand() {
  const types = [];
  for (let i = 0; i < 2; i++) {
    const Anonymous = class {
      #index = i;
      read(other) {
        for (;;) return log(other.#index);
      }
    };
    types.push(Anonymous);
  }
  const [first, second] = types.map((Type) => new Type());
  attempt(() => first.read(second));
  return [second.read(second), types[0].name, Reflect.ownKeys(first), Object.getOwnPropertyNames(types[0].prototype)];
}

class Parent {
  static make(value) {
    return log([this.name, value]);
  }
  get label() {
    return log(this.name);
  }
  async greet(word) {
    return [await later(word), this.name];
  }
  set mood(value) {
    log([this.name, value]);
  }
}

class Child extends Parent {
  name = "child";
  viaField = () => log(super.label);
  static make(value) {
    return [1, 2].map((n) => super.make(log(n + value)));
  }
  async greet(word) {
    log([super.label, super.missing?.(log("not reached")), this.viaField()]);
    attempt(() => super.missing(log("argument")));
    return [await super.greet(log(word)), await Promise.all([super.greet(1), super.greet(2)])];
  }
  writes() {
    for (const value of [1, 2]) super.mood = value;
    return super[log("label")];
  }
}

export async function superMembers() {
  return [Child.make(1), await new Child().greet("hello"), new Child().writes()];
}

export function superInAMixin() {
  const Loud = (Base) =>
    class extends Base {
      say() {
        for (;;) return log(super.say()).toUpperCase();
      }
    };
  const bases = ["one", "two"].map(
    (word) =>
      class {
        say() {
          return word;
        }
      },
  );
  const [first, second] = bases.map((Base) => new (Loud(Base))());
  const said = [first.say(), second.say(), first.say()];
  Object.setPrototypeOf(Object.getPrototypeOf(first), bases[1].prototype);
  return [said, first.say()];
}

function counted(first, second = log("default"), ...rest) {
  const before = first;
  first = log("changed");
  for (const value of arguments) log(value);
  return [before, first, second, rest, arguments.length, arguments[0], Object.prototype.toString.call(arguments)];
}

async function countedLater(first) {
  await later(first);
  return [...arguments];
}

export async function argumentsObject() {
  return [counted(), counted(1, undefined, 3, 4), await countedLater(1, 2), await Promise.all([countedLater(3, 4)])];
}

export async function rejectionFromParameters() {
  const withTwin = async ({ value }) => log(value);
  async function withoutTwin({ value }) {
    return log([value, new.target]);
  }
  const first = withoutTwin();
  const second = withTwin();
  log("a safepoint must not let the event loop turn");
  return Promise.allSettled([first, second]);
}
