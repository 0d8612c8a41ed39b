# Alert rules for Prometheus. They expect the scrape job to be named launchpad.
groups:
  - name: launchpad
    rules:
      - alert: LaunchpadDown
        expr: up{job="launchpad"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Run launchpad doctor, and check the scrape's token."
      - alert: LaunchpadLedgerUnwritable
        expr: launchpad_ledger_writable == 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses all requests, as it cannot write its ledger. Make room on its disk."
      - alert: LaunchpadDiskLow
        expr: launchpad_disk_free_bytes < 10 * 2^30 and launchpad_disk_free_bytes / launchpad_disk_size_bytes < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} has {{ $value | humanize1024 }}B free."
      - alert: LaunchpadModelDown
        expr: launchpad_model_up == 0 unless on (instance, model) launchpad_model_state{state=~"waiting|pulling|loading"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} does not serve. launchpad doctor gives the cause."
      - alert: LaunchpadEngineDown
        expr: launchpad_engine_up == 0 unless on (instance, model) launchpad_model_state{state="pulling"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.replica }} of {{ $labels.model }} has not served for 30 minutes."
      - alert: LaunchpadEngineRestarting
        expr: increase(launchpad_engine_restarts_total[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.replica }} of {{ $labels.model }} keeps restarting. Read its log in the console."
      - alert: LaunchpadRequestsFailing
        expr: |
          sum by (instance, model) (rate(launchpad_requests_total{outcome="failed"}[5m]))
            / sum by (instance, model) (rate(launchpad_requests_total{outcome!="refused"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.model }} fail."
      - alert: LaunchpadQueueLong
        expr: histogram_quantile(0.95, sum by (instance, model, le) (rate(launchpad_queue_wait_seconds_bucket[10m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One in twenty requests waits {{ $value | humanizeDuration }} or more for {{ $labels.model }}."
      - alert: LaunchpadModelOverloaded
        expr: avg_over_time(launchpad_model_overloaded[15m]) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} has more work than it can start in time. launchpad capacity says what would help most."
      - alert: LaunchpadCacheThrashing
        expr: |
          rate(launchpad_cache_lost_tokens_total[15m])
            / on (instance, model) sum by (instance, model) (rate(launchpad_tokens_total{kind!="output"}[15m])) > 0.25
            and on (instance, model) launchpad_conversations_active > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} reads {{ $value | humanizePercentage }} of its prompts again, as they were evicted from its cache."
      - alert: LaunchpadHeadroomLow
        expr: launchpad_developers_headroom < 0.1 * launchpad_developers_carried
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.model }} has had nine tenths or more of the developers that it carries. See launchpad capacity."
      - alert: LaunchpadCacheUnreported
        expr: |
          rate(launchpad_cache_unreported_requests_total[1h])
            / on (instance, model) rate(launchpad_requests_total{outcome="answered"}[1h]) > 0.9
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} reports no cached tokens, so its prompts are priced in full."
      - alert: LaunchpadSharedLimitNearlySpent
        expr: launchpad_limit_used_ratio{scope=~"appliance|team", action="block", window=~"day|week|month"} > 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.scope }} {{ $labels.owner }} has used {{ $value | humanizePercentage }} of its {{ $labels.dimension }} limit for the {{ $labels.window }}."
      - alert: LaunchpadEnforcementOff
        expr: launchpad_limits_enforced == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "No limit refuses a request on {{ $labels.instance }}."
      - alert: LaunchpadGPULost
        expr: launchpad_gpu_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} cannot be read."
      - alert: LaunchpadGPUErrors
        expr: time() - launchpad_gpu_last_xid_timestamp_seconds < 900 or launchpad_gpu_uncorrected_ecc_errors > 0
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} has raised errors. See the console's GPUs page."
      - alert: LaunchpadGPUSlowed
        expr: launchpad_gpu_slowed == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} is slowed. Check its cooling and power supply."
      - alert: LaunchpadBackupFailing
        expr: launchpad_backup_failed == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Backups of {{ $labels.instance }} fail. launchpad backup list gives the cause."
      - alert: LaunchpadCertificateExpiring
        expr: launchpad_tls_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}."
