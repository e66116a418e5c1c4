// Answers dpspec's `draw` requests for any function from a dataset to a JSON value.
"use strict";
const readline = require("node:readline");

// JSON has no NaN or infinities, and JSON.stringify drops the sign of -0.
const revive = (key, value) => (value?.$float ? Number(value.$float) : value);
const tag = (key, value) => {
  if (Object.is(value, -0)) return { $float: "-0" };
  return typeof value === "number" && !Number.isFinite(value) ? { $float: String(value) } : value;
};

module.exports = function serve(mechanism) {
  // An exception is an output too: whether one is thrown may give the data away.
  const draw = (data) => {
    try {
      return mechanism([...data]);
    } catch (error) {
      return { thrown: error.name };
    }
  };
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, op, args } = JSON.parse(line, revive);
    const reply =
      op === "draw"
        ? { id, result: Array.from({ length: args.n }, () => draw(args.data)) }
        : { id, error: `unknown op ${op}` };
    console.log(JSON.stringify(reply, tag));
  });
};
