import { batch, signal } from "@preact/signals";
import type { Changes } from "quorate/operations";

/**
 * One part of a room, such as its roster. It is read at first need, and then kept up to date from
 * the socket's messages. Those hold whole rows, so applying one twice does no harm.
 */
export class Part<Value> {
  readonly value = signal<Value | undefined>(undefined);
  /** Why the last read failed. */
  readonly error = signal<unknown>(undefined);
  /** From the start of a read until one succeeds. */
  readonly isOutdated = signal(true);
  #read: () => Promise<Value>;
  #apply: (value: Value, changes: Changes) => Value;
  #latest?: Promise<Value>;
  /** The messages that have come since the read that is under way began. */
  #meanwhile?: Changes[];

  constructor(read: () => Promise<Value>, apply: (value: Value, changes: Changes) => Value) {
    this.#read = read;
    this.#apply = apply;
  }

  get isWanted() {
    return this.#latest !== undefined;
  }

  /** Reads it, unless that has been done. */
  async want(): Promise<Value> {
    await (this.#latest && !this.error.peek() ? this.#latest : this.reload());
    return this.value.peek() as Value;
  }

  /** Of reads that overlap, the one that began last counts. */
  reload() {
    const meanwhile: Changes[] = [];
    this.#meanwhile = meanwhile;
    this.isOutdated.value = true;
    const settle = (keep: () => Value): Value | Promise<Value> => {
      if (this.#meanwhile !== meanwhile) return this.#latest as Promise<Value>;
      this.#meanwhile = undefined;
      return keep();
    };
    const keepValue = (value: Value) => {
      batch(() => {
        this.error.value = undefined;
        this.isOutdated.value = false;
        this.value.value = meanwhile.reduce(this.#apply, value);
      });
      return value;
    };
    const keepError = (error: unknown) => {
      this.error.value = error;
      throw error;
    };
    this.#latest = this.#read().then(
      (value) => settle(() => keepValue(value)),
      (error) => settle(() => keepError(error)),
    );
    // A caller who does not wait learns of a failure from `error`.
    this.#latest.catch(() => undefined);
    return this.#latest;
  }

  apply(changes: Changes) {
    this.#meanwhile?.push(changes);
    this.update((value) => this.#apply(value, changes));
  }

  update(change: (value: Value) => Value) {
    const value = this.value.peek();
    if (value !== undefined) this.value.value = change(value);
  }
}
