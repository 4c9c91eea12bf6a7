# For a CMake project that uses OpenCL: copy it to .github/workflows/, and set the repository
# variable CLLEAK_GIT_URL to where you get clleak from. It needs no GPU.
name: OpenCL leaks

on: [push, pull_request]

permissions:
  actions: read  # in a private repository, the upload needs it
  contents: read
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    container: debian:13
    steps:
      - name: Install PoCL and clleak
        env:
          CLLEAK_GIT_URL: ${{ vars.CLLEAK_GIT_URL }}
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git ocl-icd-opencl-dev pocl-opencl-icd
          git clone --depth 1 "$CLLEAK_GIT_URL" /opt/clleak
          /opt/clleak/ci/packages.sh product
          cmake -S /opt/clleak -B /opt/clleak/build -G Ninja -DBUILD_TESTING=OFF
          cmake --build /opt/clleak/build --target install
          clleak doctor

      - uses: actions/checkout@v7

      - name: Build with line numbers
        run: |
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo
          cmake --build build

      # clleak follows every process that CTest starts. Add --suppressions or --baseline to
      # accept known findings.
      - name: Test under clleak
        run: clleak --sarif clleak.sarif --html clleak.html ctest --test-dir build --output-on-failure

      - if: ${{ !cancelled() && hashFiles('clleak.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: clleak.sarif
          category: clleak

      - if: ${{ failure() }}
        uses: actions/upload-artifact@v7
        with:
          name: clleak-report
          path: clleak.html
