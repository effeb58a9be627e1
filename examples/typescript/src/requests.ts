// Version 1 of the client gives its requests no deadline, and no plain way to cancel them. This file adds both.

import { Agent } from 'node:http';
import { KubeConfig, Observable, Watch, type ConfigurationOptions } from '@kubernetes/client-node';

/** Runs a request with a signal that aborts when the parent does, or after ms. */
export async function withDeadline<T>(
  parent: AbortSignal,
  ms: number,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, ms);
  parent.addEventListener('abort', abort);
  try {
    return await request(controller.signal);
  } finally {
    clearTimeout(timer);
    parent.removeEventListener('abort', abort);
  }
}

/** Options that tie a call of a generated API to a signal. */
export function abortable(signal: AbortSignal): ConfigurationOptions {
  return {
    middlewareMergeStrategy: 'append',
    middleware: [
      {
        pre: (request) => {
          request.setSignal(signal);
          return new Observable(Promise.resolve(request));
        },
        post: (response) => new Observable(Promise.resolve(response)),
      },
    ],
  };
}

/**
 * Watch hands over its AbortController only once the server has answered, so a watch that hangs while opening is out
 * of reach. Each watch has an agent of its own, though, and destroying that closes the socket.
 */
class AbortableConfig extends KubeConfig {
  constructor(
    config: KubeConfig,
    private readonly signal: AbortSignal,
  ) {
    super();
    this.loadFromOptions(config);
  }

  override async applyToFetchOptions(...args: Parameters<KubeConfig['applyToFetchOptions']>) {
    const options = await super.applyToFetchOptions(...args);
    const { agent } = options;
    if (agent instanceof Agent) {
      this.signal.addEventListener('abort', () => agent.destroy());
    }
    return options;
  }
}

/** Runs one watch. Resolves when the server ends it or the signal aborts; rejects when it fails or onEvent throws. */
export async function watchOnce(
  config: KubeConfig,
  path: string,
  query: Record<string, string | boolean>,
  signal: AbortSignal,
  onEvent: (type: string, object: unknown) => void,
): Promise<void> {
  let over = false;
  let request: Promise<AbortController> | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      signal.addEventListener('abort', () => resolve());
      const deliver = (type: string, object: unknown) => {
        if (over || signal.aborted) return;
        try {
          onEvent(type, object);
        } catch (error) {
          // Watch would swallow it.
          over = true;
          reject(error);
        }
      };
      const done = (error: unknown) => (error ? reject(error) : resolve());
      request = new Watch(new AbortableConfig(config, signal)).watch(path, query, deliver, done);
      request.catch(reject);
    });
  } finally {
    over = true;
    request?.then(
      (controller) => controller.abort(),
      () => undefined,
    );
  }
}
