version: 1
tenant:
  join: {append: {apiVersion: example.com/v1, kind: Register, metadata: {name: all}, spec: {namespaces: [$(NAMESPACE)]}}}
  leave:
    - remove: {apiVersion: example.com/v1, kind: Register, metadata: {name: all}, spec: {namespaces: [$(NAMESPACE)]}}
    - patch: {apiVersion: v1, kind: Namespace, metadata: {name: $(NAMESPACE), ownerReferences: null}}
  probes:
    - {name: quota, expect: {object: {apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant}}}}
