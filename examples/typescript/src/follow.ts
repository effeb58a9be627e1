// The client's own informer stops at the first error, reconnects without a pause, and opens a watch even if it was
// stopped during its list. This loop takes its place.

import type { KubeConfig, KubernetesListObject, KubernetesObject, V1Status } from '@kubernetes/client-node';
import { Backoff } from './backoff.js';
import { watchOnce, withDeadline } from './requests.js';

/** A request that lasts longer is made again, in case its connection has died without a word. */
const deadlineMs = 30_000;

const plantedBug = process.env['PLANTED_BUG'] === '1';

/** A set of objects on the server, and what to do as it changes. */
export interface Collection<T extends KubernetesObject> {
  path: string;
  labelSelector: string;
  list(labelSelector: string, signal: AbortSignal): Promise<KubernetesListObject<T>>;
  /** Called for every change, and for every object after a relist. The object is undefined when it is gone. */
  changed(name: string, object: T | undefined): void;
}

/** Lists and watches a collection. */
export class Follower<T extends KubernetesObject> {
  readonly #backoff = new Backoff();
  readonly #names = new Set<string>();
  /** Where the next watch resumes. Empty means that a list must come first. */
  #version = '';

  constructor(
    private readonly config: KubeConfig,
    private readonly collection: Collection<T>,
  ) {}

  /** Runs until the signal aborts, and never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        if (this.#version === '') await withDeadline(signal, deadlineMs, (s) => this.#list(s));
        await withDeadline(signal, deadlineMs, (s) => this.#watch(s));
        // The planted bug: start again when the watch ends, although this loop carries on too.
        if (plantedBug) void this.run(signal);
      } catch (error) {
        if (isExpired(error)) this.#version = '';
        if (!signal.aborted) console.error(`${this.collection.path}: ${String(error)}`);
      }
      await this.#backoff.wait(signal);
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const list = await this.collection.list(this.collection.labelSelector, signal);
    signal.throwIfAborted();
    const present = new Set(list.items.map(nameOf));
    for (const name of this.#names) {
      if (!present.has(name)) this.#report(name, undefined);
    }
    for (const object of list.items) this.#report(nameOf(object), object);
    this.#version = list.metadata?.resourceVersion ?? '';
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { path, labelSelector } = this.collection;
    const query = { labelSelector, resourceVersion: this.#version, allowWatchBookmarks: true };
    await watchOnce(this.config, path, query, signal, (type, payload) => {
      if (type === 'ERROR') {
        const status = payload as V1Status;
        throw Object.assign(new Error(status.message), { statusCode: status.code });
      }
      const object = payload as T;
      if (type !== 'BOOKMARK') this.#report(nameOf(object), type === 'DELETED' ? undefined : object);
      this.#version = object.metadata?.resourceVersion ?? '';
      this.#backoff.reset();
    });
    // A watch that lasted until its deadline was not refused.
    if (signal.aborted) this.#backoff.reset();
  }

  #report(name: string, object: T | undefined): void {
    if (object) this.#names.add(name);
    else this.#names.delete(name);
    this.collection.changed(name, object);
  }
}

function nameOf(object: KubernetesObject): string {
  return object.metadata?.name ?? '';
}

function isExpired(error: unknown): boolean {
  return error instanceof Error && 'statusCode' in error && error.statusCode === 410;
}
