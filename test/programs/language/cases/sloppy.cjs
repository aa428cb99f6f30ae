function same(value) {
  for (let i = 0; i < 1; i++);
  return value;
}

{
  function fromBlock() {
    return same("block");
  }
}

exports.receiver = () => {
  function kind() {
    return same(this === globalThis ? "global" : typeof this);
  }
  function strict() {
    "use strict";
    return same(typeof this);
  }
  return [kind(), kind.call(1), { kind }.kind(), strict(), strict.call(1)];
};

exports.argumentsAliasParameters = () => {
  function make(a) {
    const read = () => same(a);
    arguments[0] = "changed";
    return read;
  }
  return make("original")();
};

exports.functionsInBlocks = () => {
  const before = typeof inner;
  const read = () => same(typeof inner);
  if (same(true)) {
    function inner() {
      return same(1);
    }
  }
  return [before, inner(), read(), fromBlock()];
};

exports.functionInBlockBesideLet = () => {
  let name = "let";
  {
    function name() {}
  }
  return same(name);
};

exports.functionAsBranch = () => {
  if (same(true)) function taken() {}
  if (same(false)) function skipped() {}
  return [typeof taken, typeof skipped];
};

exports.repeatedNames = () => {
  function last(a, a) {
    return same(a);
  }
  function twice() {
    return 1;
  }
  function twice() {
    return same(2);
  }
  return [last(1, 2), twice()];
};

exports.silentFailures = () => {
  const frozen = Object.freeze({ a: 1 });
  frozen.a = same(2);
  var kept = 1;
  const remove = () => same(delete kept);
  const own = function own() {
    own = same(1);
    return typeof own;
  };
  return [frozen.a, remove(), kept, own(), 010];
};

exports.moduleVariables = () => [typeof require, require("node:path").extname(__filename), typeof exports.receiver];
