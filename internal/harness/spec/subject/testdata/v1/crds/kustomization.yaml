resources: [bases/tenants.yaml]
