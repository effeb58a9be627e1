---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: packages.fission.io
spec:
  group: fission.io
  names:
    kind: Package
    listKind: PackageList
    plural: packages
    singular: package
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Package is source code to be built.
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
            description: PackageSpec describes a Package.
            properties:
              environment:
                description: Environment names the Environment whose builder builds
                  the source.
                minLength: 1
                type: string
              source:
                type: string
            required:
            - environment
            type: object
          status:
            default:
              buildStatus: pending
            description: PackageStatus is the outcome of the latest build.
            properties:
              artifact:
                description: Artifact is the digest of a successful build.
                type: string
              buildLog:
                description: BuildLog says why a build failed.
                type: string
              buildStatus:
                description: BuildStatus is how far a build has come.
                enum:
                - pending
                - succeeded
                - failed
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that was built.
                format: int64
                type: integer
            required:
            - buildStatus
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
