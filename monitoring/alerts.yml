groups:
  - name: wallet
    rules:
      - alert: WalletUnreachable
        expr: up{job="wallet"} == 0 or absent(up{job="wallet"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The wallet's metrics cannot be scraped, so none of its other alerts can fire.

      - alert: WalletCheckCritical
        expr: wallet_health_status == 2
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The check {{ $labels.check }} is critical. wallet.health() gives the remedy."

      - alert: WalletCheckWarning
        expr: wallet_health_status == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The check {{ $labels.check }} warns. wallet.health() gives the remedy."

      - alert: WalletBalanceDrift
        expr: increase(wallet_balance_drift_total[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: A stored balance differed from the journal. Find out what changed it.

      - alert: WalletContractVersion
        expr: increase(wallet_contract_version_warnings_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: A producer sends a contract version other than 1.

      - alert: WalletIngestLag
        expr: wallet_ingest_lag_seconds > 300 and time() - wallet_last_posting_timestamp_seconds < 600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Events post more than five minutes after they happen.

      - alert: WalletTopicLag
        expr: wallet_topic_lag_seconds > 300
        labels: { severity: critical }
        annotations:
          summary: "A record of {{ $labels.topic }} has been unread for five minutes. Run walletctl doctor."

      - alert: WalletTopicRejections
        expr: increase(wallet_topic_records_total{outcome="rejected"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Records of {{ $labels.topic }} are rejected. wallet.dead_letters gives the cause."

      - alert: WalletTopicSilent
        expr: time() - wallet_topic_last_record_timestamp_seconds > 35 * 86400
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.topic }} has had no record for 35 days. Check that its producer still writes there."

      - alert: WalletAdjustmentGap
        expr: increase(wallet_adjustment_gaps_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: A share adjustment's Old amounts differed from the ledger's, so an earlier version is late or lost.
