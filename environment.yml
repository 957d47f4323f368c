# The toolchain that `make` installs into .toolchain/.
name: trimtab
channels:
  - conda-forge
dependencies:
  # Build
  - gxx_linux-64=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - mold=2.40.4
  # Libraries
  - bzip2=1.0.8
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - jemalloc=5.3.0
  - libarchive=3.8.9
  - liblzma=5.8.3
  - lz4-c=1.10.0
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - prometheus-cpp=1.3.0
  - re2=2023.03.02  # the last that needs no Abseil
  - spdlog=1.17.0
  - yaml-cpp=0.8.0
  - zlib=1.3.2
  - zstd=1.5.7
  # Lint
  - actionlint=1.7.12
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
  # Test and run
  - catch2=3.16.0
  - cue=0.16.1
  - etcd=3.4.16
  - jq=1.8.1
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
  - prometheus=2.34.0
