apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.specimen.example.com}
spec:
  group: specimen.example.com
  names: {kind: App, plural: apps}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [text]
              properties:
                text: {type: string}
                size: {type: integer, minimum: 0, maximum: 4, default: 1}
                settings: {type: object, additionalProperties: {type: string}}
                args: {type: array, items: {type: string}}
                tls: {type: object, properties: {secretName: {type: string}}}
