import { setMaxListeners } from 'node:events';
import {
  CoreV1Api,
  PatchStrategy,
  setHeaderOptions,
  type KubeConfig,
  type V1ConfigMap,
  type V1Secret,
} from '@kubernetes/client-node';
import { Backoff } from './backoff.js';
import { Follower } from './follow.js';
import { abortable, withDeadline } from './requests.js';

const writeDeadlineMs = 10_000;

/** One membership of one namespace. All that it starts ends with stop(). */
export class Tenant {
  readonly #lifetime = new AbortController();
  readonly #api: CoreV1Api;
  /** The latest state of each input whose echo is yet to be written. */
  readonly #pending = new Map<string, V1ConfigMap>();
  readonly #writing = new Set<string>();

  constructor(
    private readonly config: KubeConfig,
    readonly namespace: string,
    readonly uid: string | undefined,
  ) {
    this.#api = config.makeApiClient(CoreV1Api);
    setMaxListeners(0, this.#lifetime.signal); // Each write in flight listens.
  }

  start(): void {
    const { namespace } = this;
    void new Follower<V1ConfigMap>(this.config, {
      path: `/api/v1/namespaces/${namespace}/configmaps`,
      labelSelector: 'echo=input',
      list: (labelSelector, signal) => this.#api.listNamespacedConfigMap({ namespace, labelSelector }, abortable(signal)),
      changed: (name, input) => this.#changed(name, input),
    }).run(this.#lifetime.signal);
  }

  stop(): void {
    this.#lifetime.abort();
  }

  #changed(name: string, input: V1ConfigMap | undefined): void {
    if (!input || input.metadata?.deletionTimestamp) {
      this.#pending.delete(name); // The garbage collector removes the echo.
      return;
    }
    this.#pending.set(name, input);
    if (!this.#writing.has(name)) void this.#flush(name);
  }

  /** Writes one input's echo until its latest state has been accepted. */
  async #flush(name: string): Promise<void> {
    const { signal } = this.#lifetime;
    const backoff = new Backoff();
    this.#writing.add(name);
    for (let input = this.#pending.get(name); input && !signal.aborted; input = this.#pending.get(name)) {
      try {
        await withDeadline(signal, writeDeadlineMs, (s) => this.#writeEcho(name, input, s));
        if (this.#pending.get(name) === input) this.#pending.delete(name);
      } catch (error) {
        if (!signal.aborted) console.error(`${this.namespace}/${name}: ${String(error)}`);
        await backoff.wait(signal);
      }
    }
    this.#writing.delete(name);
  }

  /** Uses server-side apply, which is safe to repeat when a reply was lost. */
  async #writeEcho(inputName: string, input: V1ConfigMap, signal: AbortSignal): Promise<void> {
    const name = `${inputName}-echo`;
    const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: inputName, uid: input.metadata?.uid ?? '' };
    const data = Object.entries(input.data ?? {}).map(([key, text]) => [key, Buffer.from(text).toString('base64')] as const);
    const body: V1Secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, ownerReferences: [owner] },
      data: Object.fromEntries(data),
    };
    await this.#api.patchNamespacedSecret(
      { namespace: this.namespace, name, body, fieldManager: 'echo-controller', force: true },
      setHeaderOptions('Content-Type', PatchStrategy.ServerSideApply, abortable(signal)),
    );
  }
}
