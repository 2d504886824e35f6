# One image for every part of the wallet. Build it with `make image`, or from the repository's root:
# docker build --file deploy/Dockerfile .
ARG POSTGREST_IMAGE=docker.io/postgrest/postgrest:v12.0.2
ARG RUST_IMAGE=docker.io/library/rust:1.95-bookworm
ARG POSTGRES_IMAGE=docker.io/library/postgres:15-bookworm
FROM ${POSTGREST_IMAGE} AS postgrest

FROM ${RUST_IMAGE} AS build
ARG PROFILE=release
WORKDIR /src
COPY . .
RUN make deps package
RUN scripts/build/dependencies kafka && KAFKA_JARS=/jars connect/fetch

FROM ${POSTGRES_IMAGE}
COPY --from=build /src/target/*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/*.deb ca-certificates default-jre-headless \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o nobody /var/lib/wallet_keys \
    && install -d -o postgres -m 700 /var/lib/wallet_operator_log
COPY --from=build /jars /var/lib/wallet_ext/jars
COPY --from=postgrest /bin/postgrest /usr/local/bin/
WORKDIR /usr/share/wallet_ext
CMD ["postgres", "-c", "wal_level=logical"]
