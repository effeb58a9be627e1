namespace: greeter-system
namePrefix: greeter-
resources: [../crd, ../rbac, ../manager, ../webhook, ../certmanager]
patches:
  - target: {group: admissionregistration.k8s.io}
    patch: |-
      - {op: add, path: /metadata/annotations, value: {cert-manager.io/inject-ca-from: greeter-system/greeter-serving-cert}}
