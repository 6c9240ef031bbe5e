// Every node process of a check loads this first.
try {
  const { orders } = require("./events.cjs");
  if (orders) {
    // A shim takes itself off the PATH. This may be npm, whose scripts need it again.
    if (orders.shims && !process.env.PATH.includes(orders.shims)) process.env.PATH = `${orders.shims}:${process.env.PATH}`;
    for (const runner of ["jest", "vitest", "mocha", "node"]) require(`./${runner}.cjs`).watch();
  }
} catch {}
//# sourceURL=gtd:preload
