version: 1
tenant:
  join: {}
  probes:
    - name: cluster
      apply:
        - {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)-login}, stringData: {user: admin}}
        - {apiVersion: example.com/v1, kind: Database, metadata: {name: $(NAME)}, spec: {size: 1, backup: {daily: true}}}
      expect: {object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)}}}
      goneAfter: [delete]
      changes:
        - name: grow
          patch: {spec: {size: 3}}
          expect: {object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $(NAME)}, spec: {replicas: 3}}}
        - {name: no-backups, patch: {spec: {backup: null}}}
        - {name: relabel, patch: {kind: Secret, metadata: {labels: {tier: gold}}}}
