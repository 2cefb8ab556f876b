{{/* Every object is named after the release, so that several releases can share a cluster. */}}
{{- define "rankwire.name" -}}
{{- contains "rankwire" .Release.Name | ternary .Release.Name (printf "%s-rankwire" .Release.Name) -}}
{{- end }}

{{- define "rankwire.selector" -}}
app.kubernetes.io/name: rankwire
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rankwire.labels" -}}
labels:
  {{- include "rankwire.selector" . | nindent 2 }}
{{- end }}

{{- define "rankwire.metadata" -}}
name: {{ include "rankwire.name" . }}
namespace: {{ .Release.Namespace | quote }}
{{ include "rankwire.labels" . }}
{{- end }}

{{- define "rankwire.image" -}}
{{- with .Values.image -}}
{{ required "set image.repository to the image that you built with hack/image; none is published" .repository }}
{{- if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{/* "true" or nothing. After an upgrade with --reuse-values there may be no admission key. */}}
{{- define "rankwire.admission" -}}
{{- $enabled := (.Values.admission | default dict).enabled -}}
{{- if kindIs "bool" $enabled | ternary $enabled (empty .Values.watchNamespaces) }}true{{ end -}}
{{- end }}

{{/* A role and its binding to the operator. Without a namespace, both are cluster-wide. */}}
{{- define "rankwire.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $name := print (include "rankwire.name" .top) (.suffix | default "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "rankwire.labels" .top | nindent 2 }}
rules:
  {{- range .rules }}
  {{- include . $.top | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "rankwire.labels" .top | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "rankwire.name" .top }}
    namespace: {{ .top.Release.Namespace | quote }}
{{- end }}
