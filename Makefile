# Every target installs what it needs into .toolchain/, and builds into build/.

SHELL := bash
.DEFAULT_GOAL := help

# release is optimised, and compiles a folder at a time; debug compiles a file at a time, which is quicker while editing.
MODE ?= release
JOBS ?= $(shell nproc)
TOOLCHAIN := $(or $(realpath .toolchain),$(CURDIR)/.toolchain)
BUILD := $(if $(filter release,$(MODE)),build,build/$(MODE))
export PATH := $(TOOLCHAIN)/env/bin:$(PATH)
export CCACHE_DIR ?= $(TOOLCHAIN)/ccache
export CCACHE_SLOPPINESS := pch_defines,time_macros

# The commits of the releases that `make test-upgrade` starts from, the oldest first.
RELEASES := b8572f9 f43085b

CMAKE_release := -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON
CMAKE_debug := -DCMAKE_BUILD_TYPE=Debug
CMAKE_asan := -DCMAKE_BUILD_TYPE=Debug -DCMAKE_UNITY_BUILD=ON -DTRIMTAB_SANITIZE=address,undefined
CMAKE_tsan := -DCMAKE_BUILD_TYPE=Debug -DCMAKE_UNITY_BUILD=ON -DTRIMTAB_SANITIZE=thread

.PHONY: help toolchain configure build run test test-vm test-upgrade faults walk conformance health differential churn fuzz sanitize lint format
.PHONY: manifests bench package image chart checksums publish e2e clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

toolchain:
	@scripts/toolchain.sh

configure: toolchain
	@test -f $(BUILD)/build.ninja || cmake -B $(BUILD) -G Ninja --log-level WARNING $(CMAKE_$(MODE)) $(CMAKE_FLAGS) \
	  -DCMAKE_PREFIX_PATH=$(TOOLCHAIN)/env -DCMAKE_CXX_COMPILER=$$(uname -m)-conda-linux-gnu-g++ \
	  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD

build: configure ## Build build/trimtab
	@cmake --build $(BUILD) -j $(JOBS) --target trimtab

run: build ## Run trimtab and the samples on a local control plane; with ONCE=1, exit once they are Ready
	@deploy/local/run.sh $(BUILD)

test: configure ## Run the unit and integration tests; PARTS="kube sriov" and ONLY=regex pick some
	@cmake --build $(BUILD) -j $(JOBS) --target $(or $(PARTS:=_tests),all)
	@scripts/test.sh $(BUILD) --tests-regex "^($$(tr ' ' '|' <<<'$(or $(PARTS),.*)')): .*($(or $(ONLY),.))"

test-vm: configure ## Boot real guests with the limactl on PATH, as a user other than root
	@cmake --build $(BUILD) -j $(JOBS) --target vm_tests
	@test/vm/run.sh $(BUILD)

test-upgrade: build ## Upgrade a cluster in mid-life from each release, built from git; RELEASE picks one, and PREVIOUS is its program
	@for release in $(or $(RELEASE),$(if $(PREVIOUS),$(lastword $(RELEASES)),$(RELEASES))); do \
	  RELEASE=$$release JOBS=$(JOBS) test/upgrade/run.sh $(BUILD) $(PREVIOUS) || exit; done

faults: configure ## Replay each family's life with each fault at each point; FAMILIES, ONLY, SAMPLE, SEED and CASE pick some
	@cmake --build $(BUILD) -j $(JOBS) --target faults
	@GOGC=400 $(BUILD)/faults sweep $(FAMILIES:%=--families=%) --only='$(ONLY)' --case='$(CASE)' \
	  --sample=$(or $(SAMPLE),0) --seed='$(or $(SEED),1)' --jobs=$(or $(TEST_JOBS),$$(($$(nproc) * 6)))

walk: configure ## Take seeded random walks through what users do to a platform API; SEEDS, SEED and LENGTH pick them, STEPS replays one
	@cmake --build $(BUILD) -j $(JOBS) --target walk
	@GOGC=400 $(BUILD)/walk all --seeds=$(or $(SEEDS),100) --seed=$(or $(SEED),1) --length=$(or $(LENGTH),20) \
	  --steps='$(STEPS)' --shorten=$(or $(SHORTEN),true) --jobs=$(or $(TEST_JOBS),$$(($$(nproc) * 2)))

conformance: configure ## Compare apply and drift repair with the API server's own answers; ONLY, SAMPLE and SEED pick some cases
	@cmake --build $(BUILD) -j $(JOBS) --target conformance
	@GOGC=400 $(BUILD)/conformance sweep --sample=$(or $(SAMPLE),0) --seed=$(or $(SEED),1) --only='$(ONLY)'

health: configure ## Compare Healthy with the known verdicts of the custom resources in the file CASES
	@cmake --build $(BUILD) -j $(JOBS) --target health
	@$(BUILD)/health measure --cases='$(CASES)'

differential: configure ## Compare generated CRDs with cue's own answers, for SEEDS=100 random schemas from SEED on
	@cmake --build $(BUILD) -j $(JOBS) --target platform_tests
	@TRIMTAB_SCHEMA_SEEDS=$(or $(SEEDS),100) TRIMTAB_SCHEMA_SEED=$(SEED) scripts/test.sh $(BUILD) --tests-regex "mean the same through the CRD"

churn: configure ## Show that memory, threads and descriptors stay flat under churn, for DURATION=10m
	@cmake --build $(BUILD) -j $(JOBS) --target faults
	@scripts/churn.sh $(BUILD) $(or $(DURATION),10m)

fuzz: toolchain ## Fuzz each parser under ASan and UBSan for FUZZ_SECONDS=60; TARGETS="cron refs" picks some
	@JOBS=$(JOBS) test/fuzz/run.sh $(or $(FUZZ_SECONDS),60) $(TARGETS)

sanitize: ## Run the tests under TSan, and those of base, kube and runtime under ASan with UBSan; PARTS picks some for TSan
	@$(MAKE) --no-print-directory test MODE=asan PARTS="base kube runtime"
	@$(MAKE) --no-print-directory test MODE=tsan PARTS="$(or $(PARTS),base kube runtime admission nodetask platform spawner sriov vm)"

lint: toolchain ## Check with clang-format, shellcheck, actionlint and clang-tidy
	@$(MAKE) --no-print-directory configure MODE=release
	@JOBS=$(JOBS) scripts/lint.sh $(PARTS)

format: toolchain ## Format the C++ files
	@git ls-files -co --exclude-standard -z '*.cpp' '*.hpp' | xargs -0 clang-format -i

manifests: build ## Generate the chart's CRDs, RBAC and webhook rules from the binary, then deploy/ and docs/reference
	@scripts/manifests.sh $(BUILD)/trimtab
	@cmake --build $(BUILD) -j $(JOBS) --target trimtab # it holds a copy of deploy/

bench: configure ## Measure against the floor and a peer; docs/performance.md has the options
	@cmake --build $(BUILD) -j $(JOBS) --target bench
	@$(BUILD)/bench $(or $(WORKLOAD),networks) --output $(BUILD)/bench-$(or $(WORKLOAD),networks).json \
	  $(if $(COUNT),--count $(COUNT)) $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(ONLY),--only "$(ONLY)") \
	  $(if $(PEER),--peer "$(abspath $(PEER))") $(if $(PEER_MANIFESTS),--peer-manifests "$(abspath $(PEER_MANIFESTS))") \
	  $(if $(PATIENCE),--patience $(PATIENCE)) $(if $(PEER_FOLDER),--peer-folder "$(abspath $(PEER_FOLDER))")

package: build ## Make a relocatable archive in dist/, with its SBOM
	@scripts/package.sh $(BUILD)

image: ## Build the images and the archive for this architecture with docker, and push the images to REGISTRY
	@scripts/release.sh image $(REGISTRY)

chart: toolchain ## Package the chart into dist/, naming the images in REGISTRY
	@scripts/release.sh chart $(REGISTRY)

checksums: ## Write dist/SHA256SUMS
	@scripts/release.sh checksums

publish: chart checksums ## Join the architectures' images, push the chart, sign all with cosign, and make the GitHub release
	@scripts/release.sh publish $(REGISTRY)

e2e: build ## Install the image in a cluster with a real kubelet; SCENARIOS="nodetask" picks some
	@cmake --build $(BUILD) -j $(JOBS) --target github_stand_in
	@test/e2e/run.sh $(BUILD) $(SCENARIOS)

clean: ## Remove what was built, but not the toolchain
	rm -rf build dist
