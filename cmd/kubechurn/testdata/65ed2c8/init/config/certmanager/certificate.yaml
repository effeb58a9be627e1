apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: selfsigned, namespace: system}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving-cert, namespace: system}
spec:
  dnsNames: [greeter-webhook-service.greeter-system.svc]
  issuerRef: {kind: Issuer, name: greeter-selfsigned}
  secretName: webhook-server-cert
