/** A collector that runs when a scenario says so, and then finds everything dead. */

const references = [];

export class Reference {
  constructor(target) {
    this.target = target;
    references.push(this);
  }

  deref() {
    return this.target;
  }
}

export class Registry {
  register() {}
}

export function clearReferences() {
  for (const reference of references.splice(0)) reference.target = undefined;
}
