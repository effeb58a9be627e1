# bitnami-labs/sealed-secrets. SEALED_SRC is its checkout, and SEALED_BIN its controller.
version: 1
manifests: [{helm: $(ENV_SEALED_SRC)/helm/sealed-secrets, namespace: kube-system}]
processes:
  - {name: controller, workload: sealed-secrets, command: [$(ENV_SEALED_BIN)], metrics: "http://127.0.0.1:8081/metrics"}
tenant:
  join: {}
  probes:
    - name: unseal
      # Nothing is encrypted, since each run makes its own key.
      apply:
        - apiVersion: bitnami.com/v1alpha1
          kind: SealedSecret
          metadata: {name: $(NAME)}
          spec: {encryptedData: {}, template: {metadata: {annotations: {text: $(VALUE)}}}}
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME), annotations: {text: $(VALUE)}}}
      goneAfter: [delete]
      restoredAfter: [delete]
      changes:
        - name: label
          patch: {spec: {template: {metadata: {labels: {colour: red}}}}}
          expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME), labels: {colour: red}}}}
        - {name: retype, patch: {spec: {template: {type: example.com/token}}}}
