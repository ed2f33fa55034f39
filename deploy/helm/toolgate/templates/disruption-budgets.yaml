{{- range $plane := list "gateway" "policy" }}
{{- $this := list $ $plane }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "toolgate.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: {{ (get $.Values $plane).maxUnavailable }}
  {{- /* While Postgres or Redis is down no pod is ready, and that must not block the draining of a node. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "toolgate.selector" $this | nindent 6 }}
{{- end }}
