version: 1
steps:
  - join: team-a
  - apply:
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: lazy}, provisioner: disks.example.com, volumeBindingMode: WaitForFirstConsumer}
      - {apiVersion: v1, kind: Service, metadata: {name: store, namespace: team-a}, spec: {selector: {app: store}, ports: [{port: 80}]}}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: store, namespace: team-a}
        spec:
          replicas: 2
          selector: {matchLabels: {app: store}}
          template: {metadata: {labels: {app: store}}, spec: &pod {containers: [{name: main, image: none}]}}
          volumeClaimTemplates:
            - {metadata: {name: now}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
            - {metadata: {name: later}, spec: {<<: *claim, storageClassName: lazy}}
      - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: team-a}, spec: {selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: *pod}}}
      - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: team-a}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: *pod}}}
      - {apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: team-a}, spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}
      - {apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: token, namespace: team-a, annotations: {kubernetes.io/service-account.name: default}}}
      - {apiVersion: v1, kind: Pod, metadata: {name: failed, namespace: team-a}, spec: {<<: *pod, nodeName: kubechurn}, status: {phase: Failed}}
      - {apiVersion: v1, kind: Pod, metadata: {name: claimless, namespace: team-a}, spec: {<<: *pod, volumes: [{name: v, persistentVolumeClaim: {claimName: none}}]}}
  - expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt, namespace: team-a}}}
  - expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: token, namespace: team-a}}, that: has(object.data.token)}
  - expect: {object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: store, namespace: team-a}, status: {readyReplicas: 2}}}
  - expect: {object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: team-a}, status: {phase: Bound}}, that: size(objects) == 4}
  - expect: {object: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: team-a}, status: {numberReady: 1}}}
  - expect: {object: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: team-a}, status: {readyReplicas: 1}}}
  - expect: {object: {apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: team-a}, status: {conditions: [{type: Complete, status: "True"}]}}}
  - expect:
      object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {namespace: team-a, labels: {kubernetes.io/service-name: store}}}
      that: object.endpoints.filter(e, e.conditions.ready).size() == 2
  - expect: {object: {apiVersion: v1, kind: Pod, metadata: {name: failed, namespace: team-a}, status: {phase: Failed}}}
  - expect: {object: {apiVersion: v1, kind: Pod, metadata: {name: claimless, namespace: team-a}, status: {phase: Pending}}}
  - apply: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: now-store-0, namespace: team-a}, spec: {resources: {requests: {storage: 2Gi}}}}
  - expect: {object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: now-store-0, namespace: team-a}, status: {capacity: {storage: 2Gi}}}}
  - apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: store, namespace: team-a}, spec: {replicas: 1, selector: {matchLabels: {app: store}}, template: {metadata: {labels: {app: store, rolled: "yes"}}, spec: *pod}, volumeClaimTemplates: [{metadata: {name: now}, spec: *claim}, {metadata: {name: later}, spec: {<<: *claim, storageClassName: lazy}}]}}
  - expect: {object: {apiVersion: v1, kind: Pod, metadata: {name: store-0, namespace: team-a, labels: {rolled: "yes"}}, status: {phase: Running}}}
  - expect: {absent: {apiVersion: v1, kind: Pod, metadata: {name: store-1, namespace: team-a}}}
  - delete: team-a
  - expect: {absent: {apiVersion: v1, kind: PersistentVolume}}
