name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        postgres: [15, 16, 17, 18]
    container:
      image: rust:1.95-bookworm
      # For buildah.
      options: --privileged
    env:
      PG_CONFIG: /usr/lib/postgresql/${{ matrix.postgres }}/bin/pg_config
      STORAGE_DRIVER: vfs
    steps:
      - uses: actions/checkout@v4
      - name: Install PostgreSQL from the PostgreSQL project's repository
        run: |
          apt-get update
          apt-get install -y postgresql-common
          /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          apt-get install -y postgresql-${{ matrix.postgres }} postgresql-server-dev-${{ matrix.postgres }}
      - run: make deps package
      - run: make extension-image
        if: matrix.postgres >= 18
      - uses: actions/upload-artifact@v4
        with:
          name: postgresql-${{ matrix.postgres }}
          path: |
            target/*.deb
            target/*.oci.tar

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make image
      - uses: actions/upload-artifact@v4
        with:
          name: server-image
          path: target/*.oci.tar

  publish:
    needs: [package, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md." ./*.deb ./*.oci.tar
        env:
          GH_TOKEN: ${{ github.token }}
