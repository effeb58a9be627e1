---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: functions.fission.io
spec:
  group: fission.io
  names:
    kind: Function
    listKind: FunctionList
    plural: functions
    singular: function
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Function is code that runs on request.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: FunctionSpec describes a Function.
            properties:
              environment:
                description: Environment names the Environment of a poolmgr or newdeploy
                  function.
                minLength: 1
                type: string
              executor:
                description: ExecutorType says how a function gets its pods.
                enum:
                - poolmgr
                - newdeploy
                - container
                type: string
              image:
                description: Image is the image of a container function.
                minLength: 1
                type: string
            required:
            - executor
            type: object
            x-kubernetes-validations:
            - message: a container function needs an image, and any other an environment
              rule: 'self.executor == ''container'' ? has(self.image) : has(self.environment)'
        required:
        - spec
        type: object
    served: true
    storage: true
