apiVersion: apps/v1
kind: Deployment
metadata: {name: blue-manager, namespace: blue-system}
spec:
  template:
    spec:
      serviceAccountName: old-account
      containers:
        - {name: manager, args: [--old]}
