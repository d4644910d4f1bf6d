---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: silences.towline.dev
spec:
  group: towline.dev
  names:
    kind: Silence
    listKind: SilenceList
    plural: silences
    singular: silence
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.scope.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.scope.name
      name: Object
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.by
      name: By
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Silence keeps Towline quiet about an object, a namespace or a
          cluster, or says who owns an incident.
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
            description: SilenceSpec is the content of a Silence.
            properties:
              by:
                description: By is the person's name, as shown on cards.
                type: string
              reason:
                type: string
              scope:
                description: Scope is a cluster, one of its namespaces, or one object.
                  An empty field matches everything.
                properties:
                  cluster:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                required:
                - cluster
                type: object
              type:
                description: SilenceType says how much a Silence holds back.
                enum:
                - Snooze
                - Ack
                type: string
              until:
                description: Until is when a Snooze ends.
                format: date-time
                type: string
            required:
            - by
            - scope
            - type
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
