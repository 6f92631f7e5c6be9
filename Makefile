OWN_ARCH := $(if $(filter aarch64,$(shell uname -m)),arm64,x86)
# `make ARCH=arm64` on x86 is a cross build, against the packages that tools/sysroot has unpacked.
ARCH := $(OWN_ARCH)
PKG_CONFIG := pkg-config
ifneq ($(ARCH),$(OWN_ARCH))
$(if $(filter arm64,$(ARCH)),,$(error ARCH is $(OWN_ARCH) or arm64, not $(ARCH)))
BUILD ?= build/arm64
SYSROOT := $(shell tools/sysroot)
CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)
PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config
endif
OTHER_ARCH := $(filter-out $(ARCH),x86 arm64)

BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(shell tools/toolchain find-bpftool)
CFLAGS ?= -O2 -g

# A newer compiler's new warning must not stop a user's build, so only the checks make it an error.
WERROR ?= $(if $(filter check test% lint% unit-tests sanitized fuzz%,$(MAKECMDGOALS)),-Werror)

LIBRARIES := libbpf libelf jansson ncursesw expat libcap libzstd zlib libevent_extra libevent_core \
	$(if $(filter x86,$(ARCH)),capstone)
# The tables leave out members that are zero.
WARNINGS := -Wall -Wextra -Wno-missing-field-initializers $(WERROR)
# The last two make a recording give the same figures on each architecture.
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Iinclude -Isrc -Isrc/collect/arch/$(ARCH) \
	-isystem $(dir $(SKELETON)) $(shell $(PKG_CONFIG) --cflags $(LIBRARIES)) -fsigned-char -ffp-contract=off
LINK_LIBRARIES = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm
LINK_INPUTS = $(filter %.o,$^) $(filter %.a,$^) $(LINK_LIBRARIES)
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g $(WARNINGS) -Wno-unused-parameter -Iinclude -Ibpf \
	-Ibpf/arch/$(ARCH) -idirafter /usr/include/$(shell uname -m)-linux-gnu $(shell pkg-config --cflags libbpf)

# Every build has each ISA's names and rules, but only its own collector.
FOREIGN := $(addsuffix /arch/$(OTHER_ARCH)/%,src/collect src/selftest tools/exitgen) \
	$(if $(filter arm64,$(ARCH)),src/arch/x86/decoder/%)

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
SOURCES := $(filter-out $(FOREIGN),$(sort $(shell find src -name '*.[cS]')))
OBJECTS := $(call objects,$(SOURCES))
# For the tests and benchmarks, which take what they use.
ARCHIVE := $(BUILD)/libkvmlens.a
EXITGEN := $(call objects,$(wildcard tools/exitgen/*.c tools/exitgen/arch/$(ARCH)/*.[cS]) \
	src/host/vcpu_stat.c src/util/parse.c)
UNIT_TESTS := $(patsubst tests/unit/%.c,tests/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,tests/unit/support.c)
SKELETON := $(BUILD)/kvmlens.skel.h

# `make V=1` shows the commands.
show = $(if $(V),,@printf '  %-5s %s\n' $(1) $@;) mkdir -p $(@D);

.PHONY: all tools for-lab cross unit-tests man sanitized fuzzer fuzz deps demo lint format bench clean
.PHONY: check test test-full test-sanitized test-without-labs test-distributions
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/kvmlens
tools: all $(BUILD)/exitgen $(BUILD)/census $(BUILD)/benchmarks/long_recording
tools: $(BUILD)/copy_recording $(BUILD)/remedies $(if $(filter x86,$(ARCH)),$(BUILD)/tiny-guest)
for-lab: all $(BUILD)/exitgen $(BUILD)/census $(addprefix $(BUILD)/benchmarks/,floor wake_ups)

cross: | $(filter deps,$(MAKECMDGOALS))
	+@$(MAKE) --no-print-directory ARCH=arm64 WERROR=$(WERROR) for-lab

$(ARCHIVE): $(filter-out %/main.o,$(OBJECTS))
	$(call show,AR) rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/kvmlens: $(OBJECTS)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(LINK_INPUTS)

# For the lab's tests: kvmlens with its BPF programs built in other ways.
VARIANTS := $(patsubst %,$(BUILD)/variants/%/kvmlens,oldest-clang newest-clang io-as-vmgexit miscounting)
CLANGS = printf '%s\n' /usr/bin/clang-[0-9]* | sort -V
$(BUILD)/variants/oldest-clang/%: CLANG = $$($(CLANGS) | head -n 1)
$(BUILD)/variants/newest-clang/%: CLANG = $$($(CLANGS) | tail -n 1)
$(BUILD)/variants/io-as-vmgexit/%: BPF_FLAGS += -DSVM_VMGEXIT=SVM_IO
$(BUILD)/variants/miscounting/%: BPF_FLAGS += -include tests/lab/miscounting.h
$(BUILD)/variants/%/kvmlens: $(BUILD)/variants/%/kvmlens.skel.h $(filter src/collect/%,$(SOURCES)) $(OBJECTS)
	$(call show,LINK) $(CC) -I$(@D) $(SOURCE_FLAGS) -o $@ $(filter %.c,$^) \
		$(filter-out $(BUILD)/obj/src/collect/%,$(filter %.o,$^)) $(LINK_LIBRARIES)

# pthread_cancel() loads libgcc_s, and the Intel lab gets only the libraries that are linked.
$(BUILD)/exitgen: $(EXITGEN)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--no-as-needed -lgcc_s

# A multiboot kernel, so none of the host's flags apply.
$(BUILD)/tiny-guest: tools/tiny-guest/start.S tools/tiny-guest/guest.c
	$(call show,GUEST) $(CC) -m32 -march=i686 -O2 $(WARNINGS) -ffreestanding -fno-pic \
		-fno-stack-protector -nostdlib -static -Wl,-Ttext-segment=0x100000 -o $@ $^

$(BUILD)/census: $(call objects,tests/lab/census.c)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs libbpf)

$(BUILD)/copy_recording: $(call objects,tests/cli/copy_recording.c) $(ARCHIVE)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(LINK_INPUTS)

$(BUILD)/remedies: $(call objects,tests/lab/remedies.c) $(ARCHIVE)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(LINK_INPUTS)

$(BUILD)/tests/test_cause_row_release: LINK_LIBRARIES += -Wl,--wrap=take_row_delta
$(BUILD)/tests/test_branch_costs: LINK_LIBRARIES += -Wl,--wrap=clock_gettime \
	$(foreach loop,direct plain retpoline jump_thunk few_compares many_compares,-Wl,--wrap=loop_$(loop))
$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(ARCHIVE)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(LINK_INPUTS) -lcmocka

# This test starts the collector on the BTF of made-up kernels, which it finds beside itself.
LAYOUTS_TEST := $(BUILD)/tests/test_layouts
LAYOUTS := $(foreach layout,5_13 5_14 5_14_backports 6_12 6_16 6_16_lean 7_3,\
	$(addprefix $(LAYOUTS_TEST).btf/$(layout)/,vmlinux kvm kvm_intel kvm_amd))
$(LAYOUTS_TEST): $(call objects,$(wildcard tests/unit/layouts/*.c)) | $(LAYOUTS)
$(LAYOUTS_TEST): LINK_LIBRARIES += \
	-Wl,--wrap=btf__parse_raw,--wrap=btf__load_module_btf,--wrap=host_has_ftrace

$(LAYOUTS): tests/unit/layouts/kernel_types.h
	$(call show,BTF) $(CLANG) -target bpf -g -DLAYOUT_$(notdir $(@D)) -DPART_$(@F) -x c -c -o $@ $<

$(BUILD)/benchmarks/refresh $(BUILD)/benchmarks/scrape: \
	$(call objects,tools/benchmarks/made_up_host.c)

$(BUILD)/benchmarks/%: $(BUILD)/obj/tools/benchmarks/%.o $(ARCHIVE)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(LINK_INPUTS)

$(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(ARCHIVE)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $(LINK_INPUTS)

$(BUILD)/obj/%.o: %.c | $(SKELETON)
	$(call show,CC) $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(COVERAGE) -MD -MP -c -o $@ $<

$(BUILD)/obj/src/html/page.o: $(wildcard src/html/*.css)

$(BUILD)/obj/%.o: %.S | $(SKELETON)
	$(call show,AS) $(CC) -MD -MP -c -o $@ $<

# Everything that is compiled waits for the skeleton, and so for this.
TOOLCHAIN := $(dir $(SKELETON))toolchain-checked
$(TOOLCHAIN): Makefile tools/toolchain | $(filter deps,$(MAKECMDGOALS))
	@PKG_CONFIG='$(PKG_CONFIG)' tools/toolchain check '$(CC)' '$(CLANG)' '$(BPFTOOL)' $(LIBRARIES)
	@mkdir -p $(@D) && touch $@

# Passing the object through bpftool's linker drops its DWARF and keeps its BTF.
%/kvmlens.skel.h: bpf/kvmlens.bpf.c $(shell find bpf include -name '*.h') | $(TOOLCHAIN)
	$(call show,BPF) $(CLANG) $(BPF_FLAGS) -c -o $(@D)/kvmlens.debug.o $< && \
		$(BPFTOOL) gen object $(@D)/kvmlens.bpf.o $(@D)/kvmlens.debug.o && \
		{ echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $(@D)/kvmlens.bpf.o name kvmlens_bpf && \
		echo '// NOLINTEND'; } >$@

man: $(BUILD)/man/kvmlens.1

$(BUILD)/man/kvmlens.1: $(BUILD)/kvmlens tools/manual-pages
	$(call show,MAN) tools/manual-pages $< $(@D)

# The same sources under ASan and UBSan, in a folder of their own.
SANITIZED := $(BUILD)/sanitized
SANITIZE = $(MAKE) --no-print-directory BUILD=$(SANITIZED) SKELETON=$(SKELETON) CC=$(CLANG) \
	CFLAGS='-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all' \
	WERROR=$(WERROR) COVERAGE=-fno-sanitize-coverage=trace-cmp,stack-depth
# Tracing each compare makes the unit tests many times slower. Only the decoder's guide the fuzzer.
$(BUILD)/obj/src/record/%.o: override COVERAGE =
FUZZ_SECONDS ?= 600

fuzzer: $(SKELETON)
	+@$(SANITIZE) $(SANITIZED)/fuzz-recording $(SANITIZED)/fuzz-arguments

# Each waits for the one before, or two makes would write the same objects at once.
unit-tests: fuzzer
	+@$(SANITIZE) $(addprefix $(SANITIZED)/,$(UNIT_TESTS))

sanitized: unit-tests
	+@$(SANITIZE) $(SANITIZED)/kvmlens

fuzz: fuzzer
	@mkdir -p $(BUILD)/corpus && cp tests/fixtures/*.kvl tests/fixtures/lab/*.kvl $(BUILD)/corpus
	$(SANITIZED)/fuzz-recording -max_total_time=$(FUZZ_SECONDS) -max_len=16384 \
		-artifact_prefix=$(BUILD)/ $(BUILD)/corpus

# Installs what the other goals on the command line need; alone, what the tests do.
deps:
	@tools/deps $(filter-out deps,$(MAKECMDGOALS)) $(if $(SYSROOT),cross)

demo: all
	@tools/demo

# `make bench BENCH=--help` tells how to choose.
bench: tools $(addprefix $(BUILD)/benchmarks/,floor wake_ups tsc_khz refresh scrape)
	@tools/bench $(BENCH)

test: tools cross $(VARIANTS) unit-tests fuzzer man
	@tests/run

test-full: tools cross $(VARIANTS) unit-tests fuzzer man
	@tests/run full

test-sanitized: tools $(VARIANTS) sanitized man
	@tests/run sanitized

# For use before each commit.
check: lint-format lint-floors test-without-labs

test-without-labs: tools unit-tests fuzzer man
	@tests/run unit cli

test-distributions: dist
	@tests/distributions $(TARBALL) $(SUITES)

C_FILES = $(shell find bpf include src tools tests -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^\#!/.*(sh|bats)$$|^\# shellcheck shell' .ci completions tools tests)

# The analyzer follows each function for this many steps. Its default, 225000, takes five minutes.
ANALYZER_STEPS ?= 50000
TIDY_FLAGS = -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)

.PHONY: lint-format lint-floors lint-tidy lint-shell
lint: lint-format lint-floors lint-tidy lint-shell

lint-floors: $(OBJECTS)
	@tools/floors $^

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

TIDY_FILES = $(filter-out bpf/% %.h $(FOREIGN),$(C_FILES))
ifdef SYSROOT
TIDY_FILES = $(wildcard $(addsuffix /arch/$(ARCH)/*.c,src/collect src/selftest tools/exitgen))
TIDY_TARGET = --target=aarch64-linux-gnu --sysroot=$(SYSROOT)
endif

lint-tidy: $(SKELETON)
	@clang-tidy --quiet bpf/kvmlens.bpf.c -- $(BPF_FLAGS) $(TIDY_FLAGS)
	@printf '%s\n' $(TIDY_FILES) | \
		xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(TIDY_TARGET) $(SOURCE_FLAGS) $(TIDY_FLAGS)
	$(if $(filter x86,$(ARCH)),+@$(MAKE) --no-print-directory ARCH=arm64 lint-tidy)

lint-shell:
	@shellcheck -x $(SHELL_FILES)

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)

include packaging/rules.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
