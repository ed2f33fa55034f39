{{- range $plane := list "gateway" "policy" }}
{{- $this := list $ $plane }}
{{- $own := get $.Values $plane }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "toolgate.metadata" $this | nindent 2 }}
spec:
  {{- if not (kindIs "invalid" $own.replicas) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- include "toolgate.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "toolgate.labels" $this | fromYaml) $own.podLabels | toYaml | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- /* After its requests have ended, a process has 30 seconds to store what they left. */}}
      terminationGracePeriodSeconds: {{ add $.Values.stopDelaySeconds ($own.drainSeconds | default 30) 30 }}
      securityContext: {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- with $.Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" }}
      {{- with get $own $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "toolgate.selector" $this | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $plane }}
          image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $plane }}]
          env: {{- include "toolgate.env" $this | trim | nindent 12 }}
          ports:
            - { name: http, containerPort: {{ $own.port }} }
          {{- /* Ten minutes, since a policy app migrates the database before it listens. */}}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ $.Values.stopDelaySeconds | quote }}]
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext: {{- toYaml $.Values.securityContext | nindent 12 }}
          volumeMounts: {{- prepend $.Values.volumeMounts (dict "name" "tmp" "mountPath" "/tmp") | toYaml | nindent 12 }}
      volumes: {{- prepend $.Values.volumes (dict "name" "tmp" "emptyDir" (dict "sizeLimit" "1Gi")) | toYaml | nindent 8 }}
{{- end }}
