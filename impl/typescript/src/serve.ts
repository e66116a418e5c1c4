/** Answers requests on stdin until it ends. */

import { createInterface } from "node:readline";

import { reply } from "./protocol.js";

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  if (line.trim() !== "") process.stdout.write(`${reply(line)}\n`);
}
