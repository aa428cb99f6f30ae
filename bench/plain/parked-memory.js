import { reportParked } from "../common/parked.js";

await reportParked(async (count) => {
  let open;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  let ended = 0;
  async function waitAtGate() {
    await gate;
    ended++;
  }
  for (let i = 0; i < count; i++) waitAtGate();
  return async () => {
    open();
    await gate;
    return ended;
  };
});
