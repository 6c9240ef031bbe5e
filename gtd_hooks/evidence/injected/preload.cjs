// Every node process of a check loads this first.
try {
  const { orders } = require("./events.cjs");
  // A runner that a test starts is not the project's own.
  if (orders && !process.env.GTD_INSIDE_TESTS) {
    for (const runner of ["jest", "vitest", "mocha", "node"]) require(`./${runner}.cjs`).watch();
    // A shim takes itself off the PATH. This may be npm, whose scripts need it again.
    if (orders.shims && !process.env.PATH.includes(orders.shims)) process.env.PATH = `${orders.shims}:${process.env.PATH}`;
  }
} catch {}
