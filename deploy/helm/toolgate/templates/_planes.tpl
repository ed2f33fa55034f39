{{/* Each template here takes (list $ PLANE), where PLANE is "gateway" or "policy". */}}

{{- define "toolgate.name" -}}
{{- $release := (first .).Release.Name -}}
{{- $base := contains "toolgate" $release | ternary $release (printf "%s-toolgate" $release) -}}
{{ $base | trunc 48 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "toolgate.selector" -}}
app.kubernetes.io/name: toolgate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "toolgate.labels" -}}
{{- $root := first . -}}
{{ include "toolgate.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "toolgate.metadata" -}}
name: {{ include "toolgate.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "toolgate.labels" . | nindent 2 }}
{{- end }}

{{- define "toolgate.url" -}}
http://{{ include "toolgate.name" . }}:{{ (get (first .).Values (last .)).port }}
{{- end }}

{{/* A container's env. A gateway gets neither the database, the admin token nor the secret key. */}}
{{- define "toolgate.env" -}}
{{- $root := first . -}}
{{- $plane := last . -}}
{{- $values := $root.Values -}}
{{- $policySecrets := list "DATABASE_URL" "TOOLGATE_ADMIN_TOKEN" "TOOLGATE_SECRET_KEY" -}}
{{- $required := list "REDIS_URL" "TOOLGATE_INTERNAL_TOKEN" -}}
{{- $env := dict "HOME" "/tmp" "TOOLGATE_HOST" "0.0.0.0" -}}
{{- if eq $plane "gateway" -}}
  {{- $_ := set $env "TOOLGATE_POLICY_URL" (include "toolgate.url" (list $root "policy")) -}}
{{- else -}}
  {{- $required = concat $required $policySecrets -}}
  {{- $_ := set $env "TOOLGATE_GATEWAY_URL" (include "toolgate.url" (list $root "gateway")) -}}
  {{- with $values.policy.publicUrl }}{{ $_ := set $env "TOOLGATE_POLICY_PUBLIC_URL" . }}{{ end -}}
{{- end -}}
{{- with $values.gateway.publicUrl }}{{ $_ := set $env "TOOLGATE_GATEWAY_PUBLIC_URL" . }}{{ end -}}
{{- range concat $required (list "TOOLGATE_METRICS_TOKEN" "TOOLGATE_PROXY_URL" "HTTPS_PROXY" "HTTP_PROXY") -}}
  {{- $_ := set $env . (dict "secretKeyRef" (dict "name" $values.existingSecret "key" . "optional" (not (has . $required)))) -}}
{{- end -}}

{{- $ownValues := dict "TOOLGATE_GATEWAY_PORT" "gateway.port" "TOOLGATE_POLICY_PORT" "policy.port" "TOOLGATE_DRAIN_SECONDS" "gateway.drainSeconds" -}}
{{- range list $values.env (get $values $plane).env -}}
  {{- range $name, $value := . -}}
    {{- if hasKey $ownValues $name -}}
      {{- fail (printf "Set %s in place of %s, so that the pod's probes and grace period follow it" (get $ownValues $name) $name) -}}
    {{- else if and (or (has $name $required) (has $name $policySecrets)) (not (kindIs "map" $value)) -}}
      {{- fail (printf "%s is a secret. Put it in the Secret that existingSecret names, or give a secretKeyRef" $name) -}}
    {{- else if or (eq $plane "policy") (not (has $name $policySecrets)) -}}
      {{- $_ := set $env $name $value -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $_ := set $env (printf "TOOLGATE_%s_PORT" (upper $plane)) (get $values $plane).port -}}
{{- if eq $plane "gateway" }}{{ $_ := set $env "TOOLGATE_DRAIN_SECONDS" $values.gateway.drainSeconds }}{{ end -}}

{{- range $name, $value := $env }}
- name: {{ $name | quote }}
  {{- if kindIs "map" $value }}
  valueFrom: {{- toYaml $value | nindent 4 }}
  {{- else }}
  {{- /* As JSON, a large number keeps its digits. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
  {{- end }}
{{- end }}
{{- end }}
