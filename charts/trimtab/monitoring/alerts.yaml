# The chart replaces RELEASE with the labels that select its own pods' series.
groups:
  - name: trimtab
    rules:
      - alert: TrimtabNoLeader
        expr: max by (namespace, job) (leader_election_master_status{RELEASE}) == 0 or max by (namespace, job) (up{RELEASE}) == 0 or absent(up{RELEASE})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of trimtab leads, so nothing is reconciled.
          description: See whether its pods run and are ready, and whether they can write their Lease.
      - alert: TrimtabReconcileErrors
        # A wrong spec is a terminal error, which is for the object's author to mend.
        expr: >-
          sum by (namespace, job, controller) (
          rate(controller_runtime_reconcile_errors_total{RELEASE}[10m])
          - rate(controller_runtime_terminal_reconcile_errors_total{RELEASE}[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} controller keeps failing.
          description: The Ready condition of each failing object gives the cause.
      - alert: TrimtabFamilyBlocked
        expr: max by (namespace, job, family, cause) (trimtab_family_blocked{RELEASE}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.family }} family is blocked ({{ $labels.cause }}).
          description: /readyz on port 8081 names the CRD or the permission that is missing.
      - alert: TrimtabStaleWatch
        expr: trimtab_watch_staleness_seconds{RELEASE} > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A watch of {{ $labels.pod }} has not been renewed for {{ $value | humanizeDuration }}.
          description: It may be acting on old state. Check its connection to the API server.
      - alert: TrimtabWriteFight
        expr: increase(trimtab_write_fights_total{RELEASE}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Another writer keeps undoing what the {{ $labels.controller }} controller sets.
          description: The object's Ready condition names the field and the other manager.
      - alert: TrimtabRolloutHalted
        expr: max by (namespace, job, transform_namespace, transform) (trimtab_platform_transforms{RELEASE,reason='RolloutHalted'}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The rollout of Transform {{ $labels.transform_namespace }}/{{ $labels.transform }} has halted.
          description: trimtab rollout status names the instance. Mend the module, or run trimtab rollout undo.
      - alert: TrimtabLongHold
        expr: >-
          sum by (namespace, job, transform_namespace, transform, reason) (
          trimtab_platform_transforms{RELEASE,reason=~'BreakingChange|VersionRemovalHeld'}
          or trimtab_platform_instances{RELEASE,reason=~'DeletionHeld|AwaitingRestore'}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Transform {{ $labels.transform_namespace }}/{{ $labels.transform }} or its instances have waited an hour for consent ({{ $labels.reason }}).
          description: trimtab doctor shows what is held, and the command that accepts it.
      - alert: TrimtabAdmissionErrors
        expr: sum by (namespace, job, check) (rate(trimtab_admission_reviews_total{RELEASE,result='error'}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Writes are refused because {{ $labels.check }} cannot reach a verdict.
          description: The operator's log gives the cause.
      - alert: TrimtabCertificateExpiring
        expr: trimtab_webhook_certificate_expiry_timestamp_seconds{RELEASE} - time() < 7 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The webhook certificate of {{ $labels.pod }} expires within a week.
          description: Once it has, no object of trimtab's kinds can be created or changed. The log says why it is not renewed.
