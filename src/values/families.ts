/**
 * A class that is declared inside a function is rebuilt at each crossing, from its text and a snapshot of what it
 * captures. It and its copies form a family, within which `instanceof` holds.
 */

import type { AnyFunction } from "./code.ts";

/** By prototype. */
const families = new WeakMap<object, symbol>();
const ordinaryHasInstance = Function.prototype[Symbol.hasInstance];

function hasInstance(this: { prototype: object }, value: unknown): boolean {
  if (ordinaryHasInstance.call(this, value)) return true;
  const family = families.get(this.prototype);
  if (family === undefined || Object(value) !== value) return false;
  for (let level = Object.getPrototypeOf(value); level !== null; level = Object.getPrototypeOf(level)) {
    if (families.get(level) === family) return true;
  }
  return false;
}

export function isFamilyTest(member: unknown): boolean {
  return member === hasInstance;
}

export function joinFamily(type: AnyFunction, family: symbol): symbol {
  families.set(type.prototype, family);
  // A class may have a test of its own, or be frozen.
  if (Reflect.get(type, Symbol.hasInstance) === ordinaryHasInstance)
    Reflect.defineProperty(type, Symbol.hasInstance, { value: hasInstance, configurable: true });
  return family;
}

export function familyOf(type: AnyFunction): symbol {
  return families.get(type.prototype) ?? joinFamily(type, Symbol());
}
