// In each namespace labelled example.com/tenant=true, copies every ConfigMap labelled echo=input to a Secret NAME-echo.

import { CoreV1Api, KubeConfig, type V1Namespace } from '@kubernetes/client-node';
import { Follower } from './follow.js';
import { abortable } from './requests.js';
import { Tenant } from './tenant.js';

const config = new KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(CoreV1Api);
const tenants = new Map<string, Tenant>();

function namespaceChanged(name: string, namespace: V1Namespace | undefined): void {
  const member = namespace !== undefined && !namespace.metadata?.deletionTimestamp;
  const current = tenants.get(name);
  // The UID tells a re-created namespace from its predecessor.
  if (current && member && current.uid === namespace.metadata?.uid) return;
  if (current) {
    console.log(`${name} left`);
    current.stop();
    tenants.delete(name);
  }
  if (member) {
    console.log(`${name} joined`);
    const tenant = new Tenant(config, name, namespace.metadata?.uid);
    tenants.set(name, tenant);
    tenant.start();
  }
}

const lifetime = new AbortController();
process.once('SIGTERM', () => lifetime.abort());
process.once('SIGINT', () => lifetime.abort());

await new Follower<V1Namespace>(config, {
  path: '/api/v1/namespaces',
  labelSelector: 'example.com/tenant=true',
  list: (labelSelector, signal) => api.listNamespace({ labelSelector }, abortable(signal)),
  changed: namespaceChanged,
}).run(lifetime.signal);
for (const tenant of tenants.values()) tenant.stop();
