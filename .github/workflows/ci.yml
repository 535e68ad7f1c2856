name: CI
on: [push, pull_request]
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      options: --privileged # the adb tests make namespaces of their own
    env:
      ASSETGEN_TEST_DATA: ${{ github.workspace }}/build/data
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
      - name: Fetch the real files that docs/development.md lists
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.TEST_DATA_REPOSITORY }}
          path: build/data
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
