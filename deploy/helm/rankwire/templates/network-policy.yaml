{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rankwire.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rankwire.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: http
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if include "rankwire.admission" . }}
    - ports:
        - port: admission
    {{- end }}
  egress:
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
        # Some platforms give pods the API server's name instead of its address.
        - port: 53
        - {port: 53, protocol: UDP}
{{- end }}
