apiVersion: v2
name: towline
description: Tells Slack when a Flux or Helm release stalls or slows down, and lets people answer under their own RBAC.
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.28.0-0"
keywords: [flux, helm, gitops, slack, alerting]
annotations:
  artifacthub.io/license: Apache-2.0
