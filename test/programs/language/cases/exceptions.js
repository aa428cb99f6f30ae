import { attempt, fail, later, log } from "../trace.js";

export function returnThroughEmptyFinally() {
  for (let i = 0; i < 3; i++) {
    try {
      return log(i);
    } finally {
    }
  }
}

export function breakInsideTry() {
  try {
    for (;;) if (log(true)) break;
    log("after loop");
  } finally {
    log("once");
  }
}

export function continueInCatch() {
  for (let i = 0; i < 3; i++) {
    try {
      if (i === 0) fail("first");
    } catch {
      continue;
    } finally {
      log("cleanup");
    }
    log(i);
  }
}

export async function resultSurvivesCleanup() {
  let value = "before";
  try {
    log("not repeated");
    return log(value);
  } finally {
    value = await later("after");
  }
}

export function finallyOverrides() {
  attempt(() => {
    try {
      fail("lost");
    } finally {
      return log("kept");
    }
  });
  attempt(() => {
    for (const i of [1, 2]) {
      try {
        try {
          return log(i);
        } finally {
          if (i === 1) continue;
          fail("replaces");
        }
      } finally {
        log("outer");
      }
    }
  });
}

export function cleanupHasJumpsOfItsOwn() {
  try {
    return log("first");
  } finally {
    abandoned: try {
      try {
        return log("second");
      } finally {
        break abandoned;
      }
    } finally {
      log("inner");
    }
  }
}

export function catchSeesLatestValues() {
  let step = 0;
  try {
    step = log(1);
    step = fail("stop");
  } catch ({ message, missing = log(step) }) {
    return [message, missing];
  }
}

export async function rejections() {
  const reject = async (value) => {
    throw await later(value);
  };
  for (const value of [undefined, 0, "text"]) {
    try {
      await reject(value);
    } catch (error) {
      log([error]);
    }
  }
  try {
    return reject("not caught here");
  } catch {
    log("wrong");
  }
}

export function notCallable() {
  const object = { value: 1 };
  attempt(() => object.value(log("argument runs")));
  attempt(() => object.missing.method(log("argument does not run")));
  attempt(() => object.missing.reduce((a, b) => a + b, log("nor does this one")));
  attempt(() => undeclared(log("nor this")));
}
