// A noisy sum of values in [-1, 1], meant to be 1-DP when one value is replaced.
"use strict";
const serve = require("./serve.js");

const epsilon = 1;
// The fault: replacing -1 by 1 moves the sum by 2. `node sum.js mended` uses that.
const sensitivity = process.argv[2] === "mended" ? 2 : 1;

const laplace = (scale) => scale * Math.log((1 - Math.random()) / (1 - Math.random()));

serve((data) => {
  const sum = data.reduce((total, value) => total + Math.min(1, Math.max(-1, value)), 0);
  return Math.round(sum * 16 + laplace((16 * sensitivity) / epsilon)) / 16;
});
