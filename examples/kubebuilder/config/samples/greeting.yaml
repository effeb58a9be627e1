apiVersion: v1
kind: Namespace
metadata:
  name: sample-team
  labels: {example.com/tenant: "true"}
---
apiVersion: greeter.example.com/v1
kind: Greeting
metadata: {name: sample, namespace: sample-team}
spec: {recipient: world}
