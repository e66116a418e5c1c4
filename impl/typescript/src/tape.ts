import { demand } from "./errors.js";

/** Given fair bits, read from the first byte on and from each byte's highest bit (section 5). */
export class Tape {
  bitsRead = 0;

  constructor(private readonly bytes: Uint8Array) {}

  /** The next bits as an unsigned integer, the first being the most significant. */
  bits(width: number): bigint {
    let value = 0n;
    for (let i = 0; i < width; i++) value = (value << 1n) | this.nextBit();
    return value;
  }

  private nextBit(): bigint {
    const byte = this.bytes[this.bitsRead >> 3];
    demand(byte !== undefined, `The tape ran out after ${this.bitsRead} bits. Send a longer one.`);
    const shift = 7 - (this.bitsRead % 8);
    this.bitsRead++;
    return BigInt((byte >> shift) & 1);
  }
}
