apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-manager
spec:
  template:
    spec:
      serviceAccountName: {{ .Values.account }}
      containers:
        - {name: proxy, args: [--upstream]}
        - {name: manager, args: ["--log={{ .Values.log.level }}"]}
