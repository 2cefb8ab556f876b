groups:
  - name: rankwire
    rules:
      - alert: RankwireHasNoLeader
        expr: max by (namespace, job) (rankwire_leader) == 0 or absent(rankwire_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Rankwire replica leads. If none runs, pods that need the webhook are not created.
          action: Read the operator's log and check its pods.
      - alert: RankwireAdmissionUnavailable
        expr: max by (namespace, job) (rankwire_admission_unavailable) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The API server cannot use Rankwire's webhook, so pods that need it are not created or not injected.
          action: The operator's log gives the cause.
      - alert: RankwirePodRefused
        expr: max by (namespace, job) (rankwire_pods{state="refused"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A pod has had its GPUs for five minutes, and the wrapper does not start its engine.
          action: rankwire explain, or the engine's log, gives the cause.
      - alert: RankwireResourceNotReady
        expr: max by (namespace, job, reason) (rankwire_resources{ready="False", reason!~"Preview|RollingOut"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} InferenceTopologies are not ready: {{ $labels.reason }}."
          action: kubectl get itopo --all-namespaces shows which; their status says what to change.
      - alert: RankwireReconcileErrors
        expr: sum by (namespace, job, controller) (rate(rankwire_reconcile_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} controller keeps failing.
          action: Read the operator's log.
