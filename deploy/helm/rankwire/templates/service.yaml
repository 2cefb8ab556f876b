apiVersion: v1
kind: Service
metadata:
  {{- include "rankwire.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "rankwire.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
    {{- if include "rankwire.admission" . }}
    - name: admission
      port: 9443
      targetPort: admission
    {{- end }}
