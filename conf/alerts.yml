# Example alert rules for Prometheus. They expect chaffd's /metrics under the job name "chaffd";
# docs/api.md has the scrape configuration.
groups:
  - name: chaffd
    rules:
      - alert: ChaffdDown
        expr: up{job="chaffd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: chaffd on {{ $labels.instance }} does not answer
          description: Mail is passed unjudged or deferred, as the MTA is set. Run chaffctl doctor.

      - alert: ChaffdStoreFailing
        expr: chaffd_store_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: chaffd on {{ $labels.instance }} cannot write
          description: Mail is still judged, but feedback is refused. Its log gives the cause.

      - alert: ChaffdOutgoingSpam
        expr: chaffd_alarm_timestamp_seconds > 0
        labels: {severity: critical}
        annotations:
          summary: The login {{ $labels.login }} has sent a burst of spam to strangers
          description: Change its password and look at the mail queue, then run chaffctl alarm clear.

      - alert: ChaffdMailMisfiled
        expr: chaffd_misfiled_messages >= 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} delivered messages have turned out to be {{ $labels.label }}'
          description: They lie in the wrong folder. chaffctl sweep --dry-run lists them, and chaffctl sweep moves them.

      - alert: ChaffdMailUnjudged
        expr: sum by (instance) (increase(chaffd_unjudged_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: chaffd on {{ $labels.instance }} left mail unjudged
          description: It lacked time or memory. Look at chaffd_jobs_queued and the host's load.

      - alert: ChaffdScansSlow
        expr: >
          histogram_quantile(0.99,
            sum by (instance, le) (rate(chaffd_scan_duration_seconds_bucket[10m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One scan in a hundred on {{ $labels.instance }} takes over 250 ms

      - alert: ChaffdNoMail
        expr: sum by (instance) (increase(chaffd_scans_total[6h])) == 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: chaffd on {{ $labels.instance }} has seen no mail for 12 hours
          description: The MTA may be passing mail without asking it. Run chaffctl doctor.

      - alert: ChaffdNoFeedback
        expr: time() - (chaffd_last_feedback_timestamp_seconds > 0) > 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: Nobody has corrected chaffd on {{ $labels.instance }} for a week
          description: The Dovecot hook may be broken. Run chaffctl doctor.

      - alert: ChaffdAttachmentsUnread
        expr: sum by (instance, outcome) (increase(chaffd_attachments_total{outcome=~"missing|busy"}[1h])) > 10
        labels: {severity: info}
        annotations:
          summary: Attached documents on {{ $labels.instance }} go unread ({{ $labels.outcome }})
          description: chaffd-extract lacks a library, or more documents come than it can read.

      - alert: ChaffdSpoolStuck
        expr: time() - (chaffd_spool_oldest_timestamp_seconds > 0) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reports have waited in the spool on {{ $labels.instance }} for 15 minutes

      - alert: ChaffdNodeBehind
        expr: min_over_time(chaffd_node_lag_entries[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.node }} is behind the shared ledger
          description: It is down or cannot reach PostgreSQL, so it lacks recent feedback.

      - alert: ChaffdHistoryFull
        expr: increase(chaffd_history_trimmed_early_total[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: The history on {{ $labels.instance }} is full, so scans go before their time
          description: chaffctl stats says whose mail takes most. It may be a flood.

      - alert: ChaffdUntrained
        expr: chaffd_model_trained == 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: chaffd on {{ $labels.instance }} has seen too little mail to call any spam
          description: Teach it with chaffctl import.

      - alert: ChaffdContrarianUser
        expr: chaffd_contrarian_users > 0
        labels: {severity: info}
        annotations:
          summary: A user's reports on {{ $labels.instance }} go against everyone else's
          description: chaffctl stats names them, and chaffctl undo --user takes their reports back.

      - alert: ChaffdFailedSignIns
        expr: increase(chaffd_failed_sign_ins_total[15m]) > 100
        labels: {severity: info}
        annotations:
          summary: Many requests to {{ $labels.instance }} carry a bad token
          description: A client has an old token, or someone is guessing. The log has the address.
