version: 1
processes:
  - {name: manager, pod: true, command: [./manager]}
  - {name: database, standsFor: {app: db}, command: [./stub]}
exec:
  - {match: ^status, stdout: "$(POD) in $(NAMESPACE)", stderr: slow, exitCode: 2}
tenant:
  as: {user: alice, groups: [owners]}
  setup:
    - apply: {apiVersion: example.com/v1, kind: Register, metadata: {name: all}}
      expect: {object: {apiVersion: example.com/v1, kind: Register, metadata: {name: all}}, that: object.status.ready}
  join:
    - append: {apiVersion: example.com/v1, kind: Register, metadata: {name: all}, spec: {namespaces: [$(NAMESPACE)]}}
    - labels: {tenant: "true"}
      patch: {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, annotations: {role: tenant}}, automountServiceAccountToken: false}
  probes:
    - name: database
      apply: [{apiVersion: example.com/v1, kind: Database, metadata: {name: $(NAME)}, spec: {text: $(VALUE)}}]
      expect:
        - object: {apiVersion: example.com/v1, kind: Database, metadata: {name: $(NAME)}}
          that: object.status.phase == "Ready"
        - object: {apiVersion: v1, kind: Service, metadata: {name: $(NAME), labels: {text: $(VALUE)}}}
        - object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}
        - object: {apiVersion: v1, kind: Pod, metadata: {labels: {database: $(NAME)}}}
          that: size(objects) == 3
      goneAfter: [leave, delete]
      restoredAfter: [delete, edit]
