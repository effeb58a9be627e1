---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: environments.fission.io
spec:
  group: fission.io
  names:
    kind: Environment
    listKind: EnvironmentList
    plural: environments
    singular: environment
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Environment is a language runtime in which functions run and
          packages are built.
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
            description: EnvironmentSpec describes an Environment.
            properties:
              builderImage:
                description: BuilderImage builds packages. Without it, there is no
                  builder.
                type: string
              image:
                description: Image runs functions.
                minLength: 1
                type: string
              poolSize:
                description: PoolSize is the number of warm pods kept for poolmgr
                  functions. With none, there is no pool.
                format: int32
                minimum: 0
                type: integer
            required:
            - image
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
