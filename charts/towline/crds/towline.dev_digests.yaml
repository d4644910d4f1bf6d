---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: digests.towline.dev
spec:
  group: towline.dev
  names:
    kind: Digest
    listKind: DigestList
    plural: digests
    singular: digest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.timeZone
      name: Zone
      type: string
    - jsonPath: .spec.slot
      name: Slot
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Digest is the state of one scheduled summary.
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
            description: DigestSpec is the content of a Digest.
            properties:
              channel:
                description: Channel is where the slot's summary goes, and Thread
                  is the ts of its first message once Slack has it.
                type: string
              drifted:
                description: Drifted are the releases that had drifted then. Overflowed
                  is set where there were more than it holds.
                items:
                  description: DriftedRelease is what a summary remembers of a release's
                    drift.
                  properties:
                    marks:
                      description: Marks are short hashes of the places that had drifted,
                        and say nothing of their values.
                      items:
                        type: string
                      maxItems: 12
                      type: array
                    release:
                      description: ObjectRef names an object in a cluster. Kind is
                        "Helm" for a release made by the helm command.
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
                      - kind
                      - name
                      type: object
                    since:
                      description: Since is when a summary first saw it.
                      format: date-time
                      type: string
                  required:
                  - release
                  - since
                  type: object
                maxItems: 1500
                type: array
              outbox:
                description: Outbox holds the messages that are still to be sent,
                  oldest first.
                items:
                  description: DigestMessage is a message of a summary.
                  properties:
                    document:
                      description: Document is the message as JSON.
                      type: string
                    key:
                      description: Key is in the message's metadata, by which one
                        whose post went unanswered is found.
                      type: string
                    queued:
                      format: date-time
                      type: string
                  required:
                  - document
                  - key
                  - queued
                  type: object
                maxItems: 5
                type: array
              overflowed:
                type: boolean
              schedule:
                type: string
              slot:
                description: 'Slot is the time up to which the schedule has been served,
                  as its zone''s clocks show it: "2026-03-29T09:00".'
                type: string
              thread:
                type: string
              timeZone:
                type: string
            required:
            - schedule
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
