{{- define "rankwire.rules.webhook" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [zz-{{ include "rankwire.name" . }}]
  verbs: [get, list, watch, patch]
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
{{- end }}

{{- define "rankwire.rules.certificate" -}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "rankwire.name" . }}]
  verbs: [get, list, watch, patch]
- apiGroups: [""]
  resources: [services]
  resourceNames: [{{ include "rankwire.name" . }}]
  verbs: [get, list, watch]
{{- end -}}

{{- if include "rankwire.admission" . -}}
# The operator fills in `data`. It is left out here, so that an upgrade or a sync leaves it alone.
apiVersion: v1
kind: Secret
metadata:
  {{- include "rankwire.metadata" . | nindent 2 }}
type: Opaque
---
# The operator fills in `webhooks`, likewise. Webhooks are called in the order of these names.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zz-{{ include "rankwire.name" . }}
  {{- include "rankwire.labels" . | nindent 2 }}
  annotations:
    # Else Azure Kubernetes Service edits the entries each time that the operator writes them.
    admissions.enforcer/disabled: "true"
{{- include "rankwire.grant" (dict "top" . "suffix" "-admission" "rules" (list "rankwire.rules.webhook")) }}
{{- include "rankwire.grant" (dict "top" . "namespace" .Release.Namespace "suffix" "-admission" "rules" (list "rankwire.rules.certificate")) }}
{{- end }}
