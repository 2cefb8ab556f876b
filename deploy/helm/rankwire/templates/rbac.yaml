{{- define "rankwire.rules.nodes" -}}
- apiGroups: [rankwire.dev]
  resources: [nodetopologies]
  verbs: [get, list, watch]
- apiGroups: [rankwire.dev]
  resources: [nodetopologies/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
{{- end }}

{{- define "rankwire.rules.workloads" -}}
- apiGroups: [rankwire.dev]
  resources: [inferencetopologies]
  verbs: [get, list, watch, patch]
- apiGroups: [rankwire.dev]
  resources: [inferencetopologies/status]
  verbs: [patch]
- apiGroups: [apps]
  resources: [statefulsets, deployments]
  verbs: [get, list, watch, patch]
- apiGroups: [leaderworkerset.x-k8s.io]
  resources: [leaderworkersets]
  verbs: [get, list, watch, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [{{ if include "rankwire.admission" . }}get, {{ end }}list, watch, patch, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "rankwire.rules.lease" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update, patch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "rankwire.metadata" . | nindent 2 }}
{{- if .Values.watchNamespaces }}
{{- include "rankwire.grant" (dict "top" . "rules" (list "rankwire.rules.nodes")) }}
{{- range .Values.watchNamespaces }}
{{- include "rankwire.grant" (dict "top" $ "namespace" . "rules" (list "rankwire.rules.workloads")) }}
{{- end }}
{{- else }}
{{- include "rankwire.grant" (dict "top" . "rules" (list "rankwire.rules.nodes" "rankwire.rules.workloads")) }}
{{- end }}
{{- include "rankwire.grant" (dict "top" . "namespace" .Release.Namespace "suffix" "-leader-election" "rules" (list "rankwire.rules.lease")) }}
