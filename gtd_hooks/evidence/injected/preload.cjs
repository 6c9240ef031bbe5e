// Every node process of a check loads this first.
try {
  const { orders, started, note } = require("./events.cjs");
  if (orders) {
    // A shim takes itself off the PATH. This may be npm, whose scripts need it again.
    if (orders.shims && !process.env.PATH.includes(orders.shims)) process.env.PATH = `${orders.shims}:${process.env.PATH}`;
    if (started) note("version", { runner: started.name, version: started.version });
    if (started || process.env.NODE_TEST_CONTEXT) note("version", { runner: "Node", version: process.versions.node });
    for (const runner of ["jest", "vitest", "mocha", "ava", "node"]) require(`./${runner}.cjs`).watch();
  }
} catch {}
//# sourceURL=gtd:preload
