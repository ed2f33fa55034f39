{{- range $plane := list "gateway" "policy" }}
{{- $this := list $ $plane }}
{{- $own := get $.Values $plane }}
{{- if $own.ingress.enabled }}
{{- $url := required (printf "%s.ingress needs %s.publicUrl" $plane $plane) $own.publicUrl | urlParse }}
{{- $prefix := trimSuffix "/" $url.path }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "toolgate.metadata" $this | nindent 2 }}
  {{- with $own.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $own.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- with $own.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ $url.hostname | quote }}], secretName: {{ . | quote }} }
  {{- end }}
  rules:
    - host: {{ $url.hostname | quote }}
      http:
        paths:
          {{- if eq $plane "policy" }}
          - path: {{ printf "%s/internal" $prefix | quote }}
            pathType: Prefix
            backend:
              service: { name: {{ include "toolgate.name" (list $ "nowhere") }}, port: { name: http } }
          {{- else if $prefix }}
          {{- /* MCP clients that sign in look for these at the host's root. */}}
          {{- range list "oauth-protected-resource" "oauth-authorization-server" }}
          - path: {{ printf "/.well-known/%s%s" . $prefix | quote }}
            pathType: ImplementationSpecific
            backend:
              service: { name: {{ include "toolgate.name" $this }}, port: { name: http } }
          {{- end }}
          {{- end }}
          - path: {{ $prefix | default "/" | quote }}
            pathType: Prefix
            backend:
              service: { name: {{ include "toolgate.name" $this }}, port: { name: http } }
{{- end }}
{{- end }}
{{- if .Values.policy.ingress.enabled }}
---
# It has no pods. An Ingress cannot refuse a path, so /internal, which is for gateways alone, is sent here.
apiVersion: v1
kind: Service
metadata: {{- include "toolgate.metadata" (list $ "nowhere") | nindent 2 }}
spec:
  selector: {{- include "toolgate.selector" (list $ "nowhere") | nindent 4 }}
  ports:
    - { name: http, port: 80 }
{{- end }}
