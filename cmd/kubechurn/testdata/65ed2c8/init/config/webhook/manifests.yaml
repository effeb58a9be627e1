---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: mutating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /mutate-greeter-example-com-v1-greeting
  failurePolicy: Fail
  name: default.greeter.example.com
  rules:
  - apiGroups:
    - greeter.example.com
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - greetings
  sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-greeter-example-com-v1-greeting
  failurePolicy: Fail
  name: validate.greeter.example.com
  rules:
  - apiGroups:
    - greeter.example.com
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - greetings
  sideEffects: None
