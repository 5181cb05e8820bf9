# Prometheus rules for what Picket cannot tell you itself. docs/monitoring.md has the setup.
groups:
  - name: picket
    rules:
      - alert: PicketDown
        expr: up{job="picket"} == 0 or absent(up{job="picket"})
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Picket does not answer, so failures may go unreported.
          description: Run `picket status` on its machine. If it runs, check this job's address and token.

      - alert: PicketStalled
        expr: picket_commit_age_seconds > 60
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Picket has stopped reading its logs.
          description: Its disk may be full. `picket status` gives the cause.

      # While a channel works, Picket tells of incidents itself.
      - alert: PicketCriticalIncident
        expr: >
          picket_incidents{severity="critical"} - picket_incidents_silenced > 0
          unless on (job, instance) picket_channel_up == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.target }} has a critical incident, and Picket has no channel that works."
          description: "`picket alerts` gives the cause."

      - alert: PicketChannelFailing
        expr: picket_notices_waiting > 0 and picket_channel_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Notices cannot reach {{ $labels.channel }}."
          description: "`picket status` gives the channel's answer."

      - alert: PicketNoticesShed
        expr: increase(picket_notices_shed_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Picket has given up on notices for {{ $labels.channel }}."
          description: "`picket alerts` still lists their incidents."

      - alert: PicketHeartbeatFailing
        expr: picket_heartbeat_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Picket's heartbeat does not reach its monitor.
          description: "`picket status` gives the cause."

      - alert: PicketPackQuarantined
        expr: picket_pack_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The pack {{ $labels.pack }} is quarantined, so its rules miss failures."
          description: "`picket status` gives its last fault."

      - alert: PicketHasErrors
        expr: picket_errors > 0 unless picket_commit_age_seconds > 60
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Picket has refused an edit of its config or of a pack, or cannot write to its database.
          description: "`picket status` lists the errors."
