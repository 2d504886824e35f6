# Scrapes the wallet through PostgREST. The token's claims are {"wallet_role": "wallet_monitor"}.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: wallet
    scrape_interval: 15s
    metrics_path: /rpc/metrics
    authorization:
      credentials_file: wallet_monitor.jwt
    static_configs:
      - targets: ["127.0.0.1:3000"]
