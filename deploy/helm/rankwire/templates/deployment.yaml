{{- $admission := include "rankwire.admission" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rankwire.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "rankwire.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "rankwire.labels" . | nindent 6 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "rankwire.name" . }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: {{ include "rankwire.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --http-port=8080
            - --log-format={{ .Values.logFormat }}
            - --log-level={{ .Values.logLevel | default "info" }}
            - --leader-elect
            - --lease-namespace={{ .Release.Namespace }}
            - --lease-name={{ include "rankwire.name" . }}
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- if $admission }}
            - --admission
            - --admission-namespace={{ .Release.Namespace }}
            - --admission-name={{ include "rankwire.name" . }}
            {{- end }}
          env:
            # Pods copy the wrapper from it.
            - name: RANKWIRE_IMAGE
              value: {{ include "rankwire.image" . | quote }}
          ports:
            - name: http
              containerPort: 8080
            {{- if $admission }}
            - name: admission
              containerPort: 9443
          # The Service goes on sending requests for a moment after a pod is told to stop.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "rankwire.selector" . | nindent 20 }}
      {{- end }}
