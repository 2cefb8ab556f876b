# promtool test rules deploy/prometheus/alerts-test.yaml
rule_files: [../helm/rankwire/alerts.yaml]
tests:
  - name: a standby replica and a short hand-over are quiet, a lasting gap is not
    interval: 1m
    input_series:
      - {series: 'rankwire_leader{job="a",pod="0"}', values: 1x10 0x30}
      - {series: 'rankwire_leader{job="a",pod="1"}', values: 0x12 1x10 0x17}
      - {series: 'rankwire_leader{job="b",pod="0"}', values: 1x41}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 12m, exp_samples: []}
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
      - expr: ALERTS
        eval_time: 35m
        exp_samples:
          - {labels: 'ALERTS{alertname="RankwireHasNoLeader",alertstate="firing",job="a",severity="critical"}', value: 1}

  - name: an operator that is gone has no leader
    interval: 1m
    promql_expr_test:
      - expr: ALERTS
        eval_time: 6m
        exp_samples:
          - {labels: 'ALERTS{alertname="RankwireHasNoLeader",alertstate="firing",severity="critical"}', value: 1}

  - name: a refused pod counts after five minutes, an outdated one never
    interval: 1m
    input_series:
      - {series: rankwire_leader, values: 1x10}
      - {series: 'rankwire_pods{state="outdated"}', values: 3x10}
      - {series: 'rankwire_pods{state="refused"}', values: 0 0 1x8}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 6m, exp_samples: []}
      - expr: ALERTS
        eval_time: 8m
        exp_samples:
          - {labels: 'ALERTS{alertname="RankwirePodRefused",alertstate="firing",severity="critical"}', value: 1}

  - name: one replica that finds the webhook unusable is enough
    interval: 1m
    input_series:
      - {series: rankwire_leader, values: 1x10}
      - {series: 'rankwire_admission_unavailable{pod="0"}', values: 0x10}
      - {series: 'rankwire_admission_unavailable{pod="1"}', values: 0x3 1x6}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 3m, exp_samples: []}
      - expr: ALERTS
        eval_time: 7m
        exp_samples:
          - {labels: 'ALERTS{alertname="RankwireAdmissionUnavailable",alertstate="firing",severity="critical"}', value: 1}

  - name: only a refusal counts as not ready
    interval: 1m
    input_series:
      - {series: 'rankwire_resources{ready="False",reason="AmbiguousNics"}', values: 2x20}
      - {series: 'rankwire_resources{ready="False",reason="NoNics"}', values: 1x5 0x14}
      - {series: 'rankwire_resources{ready="False",reason="Preview"}', values: 1x20}
      - {series: 'rankwire_resources{ready="False",reason="RollingOut"}', values: 1x20}
      - {series: 'rankwire_resources{ready="True",reason="Injected"}', values: 9x20}
    alert_rule_test:
      - alertname: RankwireResourceNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {reason: AmbiguousNics, severity: warning}
            exp_annotations:
              summary: "2 InferenceTopologies are not ready: AmbiguousNics."
              action: kubectl get itopo --all-namespaces shows which; their status says what to change.

  - name: one burst of errors is quiet, a steady stream is not
    interval: 1m
    input_series:
      - {series: 'rankwire_reconcile_errors_total{controller="burst"}', values: 0 50x24}
      - {series: 'rankwire_reconcile_errors_total{controller="steady"}', values: 0+1x25}
    alert_rule_test:
      - alertname: RankwireReconcileErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {controller: steady, severity: warning}
            exp_annotations:
              summary: The steady controller keeps failing.
              action: Read the operator's log.
