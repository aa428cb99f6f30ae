/** `run.js <place> <URL of gosched> <file>...` runs each function that the files export, and prints the traces as JSON. */
import { log, takeTrace } from "./trace.js";

const [place, gosched, ...files] = process.argv.slice(2);
const { go, stats } = place === "main" ? {} : await import(gosched);

async function observe(action) {
  try {
    log({ returned: await action() });
  } catch (error) {
    log({ threw: error });
  }
}

/** A constructor is a native frame, and whatever native code calls runs natively too. */
class Native {
  constructor(action) {
    this.done = observe(action);
  }
}

const places = {
  main: observe,
  goroutine: (action) => go(observe, action),
  native: (action) => go(() => new Native(action).done),
};

const traces = {};
for (const file of files) {
  const exported = await import(`./${file}`);
  traces[file] = {};
  for (const [name, action] of Object.entries(file.endsWith(".cjs") ? exported.default : exported)) {
    await places[place](action);
    traces[file][name] = takeTrace();
  }
}
const { preemptions, migrations } = stats?.() ?? {};
console.log(JSON.stringify({ traces, preemptions, migrations }));
