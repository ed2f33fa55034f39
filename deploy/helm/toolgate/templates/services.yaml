{{- range $plane := list "gateway" "policy" }}
{{- $this := list $ $plane }}
{{- $own := get $.Values $plane }}
---
apiVersion: v1
kind: Service
metadata: {{- include "toolgate.metadata" $this | nindent 2 }}
  {{- with $own.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $own.service.type }}
  selector: {{- include "toolgate.selector" $this | nindent 4 }}
  ports:
    - { name: http, port: {{ $own.port }}, targetPort: http }
{{- end }}
