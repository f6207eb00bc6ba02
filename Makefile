# Each target installs what it needs first.

export PATH := $(PATH):$(HOME)/.cargo/bin:/usr/sbin
CARGO_TARGET_DIR ?= target
BUILT := $(abspath $(CARGO_TARGET_DIR))/release
RUNTIME := $(abspath $(CARGO_TARGET_DIR))/onnxruntime
WITH_RUNTIME := ORT_DISABLE_TELEMETRY=1 ORT_DYLIB_PATH=$(RUNTIME)/libonnxruntime.so.1
# Every build takes the whole workspace, so that its large dependencies are compiled only once.
RELEASE := --release --locked --workspace

.PHONY: demo build test test-cuda lint bench bench-protocols

demo: build
	scripts/demo $(BUILT) $(CARGO_TARGET_DIR)/demo

build:
	scripts/install-tools
	cargo build $(RELEASE) --bins --examples

# The crates that face the wire and files run again in debug, where an overflow is a panic.
test: build $(RUNTIME)/libonnxruntime.so.1
	scripts/install-tools iproute2 rsyslog
	$(WITH_RUNTIME) cargo test $(RELEASE) --no-fail-fast
	cargo test --locked -p flowmeter -p flow-formats -p hostgraph -p incidents

test-cuda: build $(RUNTIME)-cuda/libonnxruntime.so.1
	ORT_DYLIB_PATH=$(RUNTIME)-cuda/libonnxruntime.so.1 cargo test $(RELEASE) --test sensor -- --ignored cuda

lint:
	scripts/install-tools shellcheck
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	shellcheck scripts/* .ci/run

bench: build $(RUNTIME)/libonnxruntime.so.1
	scripts/install-tools softflowd time
	$(WITH_RUNTIME) $(BUILT)/examples/peers $(CAPTURES)

bench-protocols: build
	$(BUILT)/examples/protocol-features

$(RUNTIME)/libonnxruntime.so.1:
	scripts/install-onnxruntime cpu $(@D)

$(RUNTIME)-cuda/libonnxruntime.so.1:
	scripts/install-onnxruntime cuda $(@D)
