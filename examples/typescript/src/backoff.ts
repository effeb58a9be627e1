import { setTimeout as sleep } from 'node:timers/promises';

const firstMs = 100;
const longestMs = 5_000;

/** Pauses that double in length, with jitter. */
export class Backoff {
  #nextMs = firstMs;

  reset(): void {
    this.#nextMs = firstMs;
  }

  /** Returns early when the signal aborts. */
  async wait(signal: AbortSignal): Promise<void> {
    const ms = this.#nextMs * (1 + Math.random() / 5);
    this.#nextMs = Math.min(2 * this.#nextMs, longestMs);
    await sleep(ms, undefined, { signal }).catch(() => undefined);
  }
}
