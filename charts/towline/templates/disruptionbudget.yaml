{{- if and .Values.podDisruptionBudget.enabled (not .Values.remote) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "towline.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "towline.selector" . | nindent 6 }}
{{- end }}
