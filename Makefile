# make demo | test | install | bench. PG_CONFIG=/path/to/pg_config selects the PostgreSQL to build for.

export PG_CONFIG
SUITES := test-unit test-database test-http test-faults test-kafka
# Always selected together, so that they share one build of librdkafka.
KAFKA_PACKAGES := --package walletctl --package wallet_kafka_tests
WITH_POSTGRES := scripts/servers/with-postgres

.PHONY: all build deps install demo preview up down demo-kafka package image extension-image clean
.PHONY: test test-programs test-tools $(SUITES) test-pgrx test-release test-deployment test-images soak bench
.PHONY: lint licences check-versions

all: build

build:
	@scripts/build/extension

deps:
	@scripts/build/dependencies build cli

# These install missing system packages. The other targets only list them.
demo demo-kafka up test test-programs $(SUITES) test-release test-deployment soak bench: export INSTALL_DEPS = yes

install: build
	@scripts/build/install "$(DESTDIR)"

demo: build
	@scripts/demo/run "$(or $(EVENTS),demo/sample.jsonl)" "$(MAPPINGS)"

preview: build
	@scripts/demo/preview "$(EVENTS)" "$(MAPPINGS)"

up: build
	@scripts/pipeline/stack up

down:
	@scripts/pipeline/stack down

demo-kafka: build
	@scripts/pipeline/demo

package: build
	@scripts/package/deb

image:
	@scripts/package/image server $(IMAGE_FLAGS)

extension-image: build
	@scripts/package/image extension

test-tools:
	@scripts/build/dependencies tests

# Fetched and built before the tests start, because cargo hides a test's output.
test-programs: build test-tools
	@scripts/build/dependencies cli http npm pgbouncer
	@{ scripts/pipeline/kafka fetch && scripts/servers/postgrest fetch && scripts/servers/prometheus; } >/dev/null
	@scripts/pipeline/kafka archive-classes
	@cargo build $(KAFKA_PACKAGES) --bins --tests

test-http test-kafka test-deployment bench: export WALLETCTL = $(CURDIR)/target/debug/walletctl

test: $(SUITES)

# The simulation runs thousands of histories. Other builds of the core would take longer to optimise than they run.
TEST_PURE_CRATES := cargo test --no-fail-fast --config profile.dev.package.wallet_core.opt-level=1 \
	--package wallet_core --package wallet_files --package wallet_simulation
test-unit:
	@$(TEST_PURE_CRATES)

test-database: build test-tools
	@$(WITH_POSTGRES) cargo test --package wallet_tests --test database -- $(SKIP:%=--skip %)

test-faults: build
	@$(WITH_POSTGRES) cargo test --package wallet_tests --test faults

test-http: test-programs
	@$(WITH_POSTGRES) cargo test --package wallet_tests --test http

# Most tests start two JVMs and then wait for them, so the thread count does not follow the core count.
test-kafka: test-programs
	@$(WITH_POSTGRES) cargo test --no-fail-fast $(KAFKA_PACKAGES) -- --test-threads=3

test-pgrx:
	@scripts/build/pgrx test

test-release:
	@cargo test --package wallet_tests --test release

test-deployment: test-programs
	@cargo test $(KAFKA_PACKAGES) --test deployment

test-images:
	@cargo test $(KAFKA_PACKAGES) --test images

soak: build
	@env -u SEED HISTORIES=20000 $(TEST_PURE_CRATES) any_history
	@SEED=$(or $(SEED),$$(date +%s)) SOAK_EVENTS=$(or $(SOAK_EVENTS),1000000) \
		cargo test --package wallet_tests --test faults simulation -- --nocapture
	@$(WITH_POSTGRES) cargo test --package wallet_tests --test database million -- --ignored --nocapture

# Only the parts "http", "commands" and "kafka" need walletctl and librdkafka.
BENCH_FEATURES := $(filter kafka,$(or $(ONLY),kafka))
bench: build $(if $(filter http commands kafka,$(or $(ONLY),kafka)),test-programs)
	@FSYNC=on $(WITH_POSTGRES) cargo run --quiet --release --package wallet_bench --features "$(BENCH_FEATURES)" -- $(ONLY)

lint:
	@scripts/build/dependencies build cli lint
	cargo fmt --all --check
	shellcheck --external-sources .ci/run scripts/common scripts/*/* $$(find connect deploy -type f -executable)
	$$(scripts/package/fetch-program actionlint) .github/workflows/*.yml
	cargo test --quiet --package wallet_lint
	scripts/build/cargo clippy --workspace --all-targets --features wallet_bench/kafka -- -D warnings

licences:
	@scripts/lint/licences

# The versions on which no test runs.
check-versions:
	@for major in 16 17; do \
		pg_config=$$(scripts/servers/find-pg-config $$major) && PG_CONFIG=$$pg_config scripts/build/cargo check --locked || exit; \
	done

clean:
	rm -rf target
