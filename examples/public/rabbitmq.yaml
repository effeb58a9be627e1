# rabbitmq/cluster-operator. RABBITMQ_SRC is its checkout, and RABBITMQ_BIN its manager.
version: 1
manifests: [{kustomize: $(ENV_RABBITMQ_SRC)/config/default}]
processes:
  - {name: manager, workload: rabbitmq-cluster-operator, command: [$(ENV_RABBITMQ_BIN)]}
# Before it deletes a cluster, it waits until each Pod has seen this label.
exec: [{match: skipPreStopChecks, stdout: "true"}]
tenant:
  join: {}
  probes:
    - name: cluster
      apply: [{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: $(NAME), labels: {text: $(VALUE)}}}]
      expect:
        - object:
            apiVersion: rabbitmq.com/v1beta1
            kind: RabbitmqCluster
            metadata: {name: $(NAME)}
            status: {conditions: [{type: ReconcileSuccess, status: "True"}, {type: AllReplicasReady, status: "True"}]}
        - object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)-server, labels: {text: $(VALUE)}}}
          that: object.status.readyReplicas == 1
        - object: {apiVersion: v1, kind: Service, metadata: {name: $(NAME)-nodes}}
      goneAfter: [delete]
      restoredAfter: [delete, edit]
      changes:
        - name: more-storage
          patch: {spec: {persistence: {storage: 15Gi}}}
          expect: {object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)-server}, spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: 15Gi}}}}]}}}
        - name: grow
          patch: {spec: {replicas: 3}}
          expect: {object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)-server}, status: {readyReplicas: 3}}}
        - {name: shrink, patch: {spec: {replicas: 2}}}
