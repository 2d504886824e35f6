# The wallet beside your own Kafka. Its settings and certificates are in /etc/wallet_ext, or in the directory WALLET_ETC.
# Set WALLET_DB_HOST=db in wallet.env there, and the superuser's POSTGRES_PASSWORD in your environment.
name: wallet

x-wallet: &wallet
  build: { context: .., dockerfile: deploy/Dockerfile }

x-client: &client
  <<: *wallet
  env_file: ${WALLET_ETC:-/etc/wallet_ext}/wallet.env
  user: nobody
  init: true
  stop_signal: SIGTERM
  volumes: [&settings "${WALLET_ETC:-/etc/wallet_ext}:/etc/wallet_ext:ro", "keys:/var/lib/wallet_keys"]

x-after-setup: &after-setup
  setup: { condition: service_completed_successfully }

services:
  db:
    <<: *wallet
    restart: unless-stopped
    environment: { POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}" }
    shm_size: 1g
    volumes: ["ledger:/var/lib/postgresql/data", "socket:/var/run/postgresql"]
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1], interval: 2s, retries: 150 }

  setup:
    <<: *client
    user: postgres
    volumes: [*settings, "socket:/var/run/postgresql"]
    command: [walletctl, setup, --only, "ledger,http,kafka"]
    depends_on: { db: { condition: service_healthy } }

  # The worker and its clients share this container's loopback, so that the REST API is open to nothing else.
  # It holds the network namespace for them: the worker's own would be replaced whenever the worker restarts.
  network:
    <<: *client
    restart: unless-stopped
    command: [sleep, infinity]

  connect:
    <<: *client
    restart: unless-stopped
    network_mode: service:network
    command: [connect/worker]
    depends_on: *after-setup

  register:
    <<: *client
    network_mode: service:network
    command: [walletctl, connectors, register]
    depends_on: [connect]

  supervise:
    <<: *client
    restart: unless-stopped
    network_mode: service:network
    command: [walletctl, supervise]
    depends_on: *after-setup

  postgrest:
    <<: *client
    restart: unless-stopped
    command: [walletctl, postgrest]
    environment: { PGRST_SERVER_HOST: 0.0.0.0 }
    ports: ["127.0.0.1:3000:3000"]
    depends_on: *after-setup

  maintain:
    <<: *client
    user: postgres
    restart: unless-stopped
    volumes: ["socket:/var/run/postgresql"]
    command: [sh, -c, "while :; do deploy/maintain; sleep 1d; done"]
    depends_on: *after-setup

  # It has the worker's network and every volume that `walletctl doctor` and `walletctl recover` read.
  export-log:
    <<: *client
    user: postgres
    restart: unless-stopped
    network_mode: service:network
    volumes:
      - *settings
      - keys:/var/lib/wallet_keys:ro
      - socket:/var/run/postgresql
      - operator-log:/var/lib/wallet_operator_log
    command: [sh, -c, "while :; do walletctl export-log; sleep 1m; done"]
    depends_on: *after-setup

volumes:
  keys:
  ledger:
  operator-log:
  socket:
