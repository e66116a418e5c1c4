/** Answers requests on stdin until it ends. */

import { createInterface } from "node:readline";

import { reply } from "./protocol.js";

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  const request = line.trim(); // also drops a byte order mark
  if (request !== "") process.stdout.write(`${reply(request)}\n`);
}
