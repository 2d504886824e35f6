# For `promtool test rules`: each alert fires on its fault, and none on a sound ledger.
rule_files:
  - ../../monitoring/alerts.yml

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="wallet"}', values: 1+0x30 0+0x30 }
      - { series: 'wallet_health_status{check="dead_letters"}', values: 0+0x30 2+0x30 }
      - { series: 'wallet_health_status{check="last_posting"}', values: 0+0x30 1+0x30 }
      - { series: wallet_balance_drift_total, values: 3+0x30 4+0x30 }
      - { series: wallet_contract_version_warnings_total, values: 0+0x30 1+0x30 }
      - { series: wallet_ingest_lag_seconds, values: 2+0x30 900+0x30 }
      - { series: wallet_last_posting_timestamp_seconds, values: 0+60x61 }
      - { series: 'wallet_topic_lag_seconds{topic="payouts"}', values: 0+0x30 60+60x30 }
      - { series: 'wallet_topic_records_total{topic="payouts", outcome="rejected"}', values: 2+0x30 3+1x30 }
      - { series: 'wallet_topic_last_record_timestamp_seconds{topic="payouts"}', values: -3022000+0x61 }
      - { series: wallet_adjustment_gaps_total, values: 5+0x30 6+0x30 }
    promql_expr_test:
      - expr: count(ALERTS)
        eval_time: 29m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - { labels: '{alertname="WalletUnreachable"}', value: 1 }
          - { labels: '{alertname="WalletCheckCritical"}', value: 1 }
          - { labels: '{alertname="WalletCheckWarning"}', value: 1 }
          - { labels: '{alertname="WalletBalanceDrift"}', value: 1 }
          - { labels: '{alertname="WalletContractVersion"}', value: 1 }
          - { labels: '{alertname="WalletIngestLag"}', value: 1 }
          - { labels: '{alertname="WalletTopicLag"}', value: 1 }
          - { labels: '{alertname="WalletTopicRejections"}', value: 1 }
          - { labels: '{alertname="WalletTopicSilent"}', value: 1 }
          - { labels: '{alertname="WalletAdjustmentGap"}', value: 1 }

  # The sink stops at 0, and its check is critical after two minutes. The alert must fire within five.
  - interval: 15s
    input_series:
      - { series: 'wallet_health_status{check="sink"}', values: 0+0x8 2+0x20 }
    promql_expr_test:
      - expr: count(ALERTS{alertname="WalletCheckCritical", alertstate="firing"})
        eval_time: 4m30s
        exp_samples:
          - { labels: "{}", value: 1 }
