# What only `make e2e` needs from conda-forge.
name: trimtab-e2e
channels:
  - conda-forge
dependencies:
  - coredns=1.8.4
  - jq=1.8
  - postgresql=17
