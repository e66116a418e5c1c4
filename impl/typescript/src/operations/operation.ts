import { countFrom, type Decoder, tape as tapeBytes, where } from "../decode.js";
import { range } from "../lists.js";
import { Tape } from "../tape.js";

/** Reads one argument of the request, which must be present and of its type. */
export type Argument = <T>(name: string, decode: Decoder<T>) => T;

/** Gives the result. In it a `bigint` is written as an integer, and a `Rational` as a string. */
export type Operation = (arg: Argument) => unknown;

/** A count of things that are all held in memory. */
export const sizeFrom = (least: bigint): Decoder<number> =>
  where(countFrom(least), "at most 1000000 in this port", (size) => size <= 1_000_000);

/** An operation that runs the sampler which `prepare` gives, `draws` times on one tape. */
export function sampler(prepare: (arg: Argument) => (tape: Tape) => unknown): Operation {
  return (arg) => {
    const draws = arg("draws", sizeFrom(1n));
    const tape = new Tape(arg("tape", tapeBytes));
    const draw = prepare(arg);
    const outputs = range(draws).map(() => draw(tape));
    return { outputs, bits: tape.bitsRead };
  };
}
