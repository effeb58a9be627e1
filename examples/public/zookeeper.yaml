# pravega/zookeeper-operator. ZOOKEEPER_SRC is its checkout, and ZOOKEEPER_BIN its manager.
version: 1
manifests: [{helm: $(ENV_ZOOKEEPER_SRC)/charts/zookeeper-operator, release: zookeeper-operator, namespace: zookeeper-system}]
processes:
  - {name: manager, workload: zookeeper-operator, command: [$(ENV_ZOOKEEPER_BIN)], metrics: "http://127.0.0.1:6000/metrics"}
  # Once a cluster is ready, the operator connects to it.
  - {name: zookeeper, standsFor: {kind: ZookeeperMember}, command: [python3, zookeeper_stub.py], ready: none}
tenant:
  join: {}
  probes:
    - name: cluster
      apply:
        - apiVersion: zookeeper.pravega.io/v1beta1
          kind: ZookeeperCluster
          metadata: {name: $(NAME)}
          spec: {replicas: 1, persistence: {reclaimPolicy: Delete}, config: {additionalConfig: {text: $(VALUE)}}}
      expect:
        - object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)}}
          that: object.status.readyReplicas == 1
        - object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-$(NAME)-0}, status: {phase: Bound}}
        - object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)-configmap}}
          that: object.data["zoo.cfg"].contains("text=$(VALUE)")
      goneAfter: [delete]
      changes:
        - name: grow
          patch: {spec: {replicas: 3}}
          expect: {object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)}, status: {readyReplicas: 3}}}
