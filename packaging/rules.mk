# Installing and packaging. docs/install.md describes the goals.

VERSION := $(shell sed -n 's/^.define KVMLENS_VERSION "\(.*\)"/\1/p' src/cli/cli.h)
RELEASE := kvmlens-$(VERSION)
# A tarball has no git, but its files carry the commit's date.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)

.PHONY: install uninstall dist deb rpm static test-packages FORCE

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/kvmlens
UNITDIR ?= $(PREFIX)/lib/systemd/system
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions

UNIT := kvmlens-export.service
# They keep their places, so that the links between them hold.
DOCUMENTS = $(wildcard *.md) LICENSE $(shell find LICENSES docs deploy -type f)

install: all man
	install -D -m 755 $(BUILD)/kvmlens '$(DESTDIR)$(BINDIR)/kvmlens'
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' $(BUILD)/man/*.1
	install -D -m 644 completions/kvmlens.bash '$(DESTDIR)$(BASHDIR)/kvmlens'
	install -D -m 644 completions/_kvmlens '$(DESTDIR)$(ZSHDIR)/_kvmlens'
	sed -e 's|^ExecStart=|&$(BINDIR)/|' -e '/^Description=/a Documentation=man:kvmlens-export(1)' \
		-e 's|=-/usr/local/bin/kvmlens .*|=$(BINDIR)/kvmlens|' \
		deploy/systemd/$(UNIT) | install -D -m 644 /dev/stdin '$(DESTDIR)$(UNITDIR)/$(UNIT)'
	@for file in $(DOCUMENTS); do install -D -m 644 $$file '$(DESTDIR)$(DOCDIR)'/$$file || exit; done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/kvmlens' '$(DESTDIR)$(UNITDIR)/$(UNIT)' \
		'$(DESTDIR)$(MANDIR)/man1/kvmlens.1' '$(DESTDIR)$(MANDIR)'/man1/kvmlens-*.1 \
		'$(DESTDIR)$(BASHDIR)/kvmlens' '$(DESTDIR)$(ZSHDIR)/_kvmlens'
	@for file in $(DOCUMENTS); do rm -f '$(DESTDIR)$(DOCDIR)'/$$file || exit; done
	[ ! -d '$(DESTDIR)$(DOCDIR)' ] || find '$(DESTDIR)$(DOCDIR)' -type d -empty -delete

# Packages are built from the tarball, so each of them also shows that it is complete.
TARBALL := $(BUILD)/$(RELEASE).tar.gz
SOURCES = Makefile LICENSE .ci .clang-format .clang-tidy .gitignore $(wildcard *.md) \
	$(filter-out build/ $(BUILD)/,$(wildcard */))

dist: $(TARBALL)

$(TARBALL): FORCE | $(filter deps,$(MAKECMDGOALS))
	$(call show,TAR) tar -czf $@ --transform 's,^,$(RELEASE)/,S' --sort=name --owner=0 --group=0 \
		--numeric-owner --mode=go=u-w --mtime=@$(SOURCE_DATE_EPOCH) --exclude-backups $(SOURCES)

# Our own variables and job server are not for the make that a package's build runs.
AFRESH = env -u MAKEFLAGS -u MAKELEVEL -u BUILD

deb: $(TARBALL)
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb
	cp $< $(BUILD)/deb/kvmlens_$(VERSION).orig.tar.gz
	tar -xf $< -C $(BUILD)/deb
	cd $(BUILD)/deb/$(RELEASE) && cp -R packaging/debian . && \
		sed -i -e 's/@VERSION@/$(VERSION)/' \
			-e 's/@DATE@/$(shell date -uRd @$(SOURCE_DATE_EPOCH))/' debian/changelog && \
		$(AFRESH) dpkg-buildpackage --no-sign
	@ls $(BUILD)/deb/*.deb

# Where dpkg installed the libraries, rpm's database does not know of them.
RPMFLAGS ?= $(if $(wildcard /etc/debian_version),--nodeps)

rpm: $(TARBALL)
	rm -rf $(BUILD)/rpm && mkdir -p $(BUILD)/rpm/SOURCES
	cp $< $(BUILD)/rpm/SOURCES
	sed -e 's/@VERSION@/$(VERSION)/' \
		-e 's/@DATE@/$(shell LC_ALL=C date -ud @$(SOURCE_DATE_EPOCH) '+%a %b %d %Y')/' \
		packaging/kvmlens.spec >$(BUILD)/rpm/kvmlens.spec
	$(AFRESH) rpmbuild -ba $(RPMFLAGS) --define '_topdir $(abspath $(BUILD))/rpm' \
		--define '_tmppath %{_topdir}/tmp' $(BUILD)/rpm/kvmlens.spec
	@ls $(BUILD)/rpm/RPMS/*/*.rpm

STATIC := $(BUILD)/static
# What packaging/static/standalone.c stands in for.
WRAPPED := setlocale __open_nocancel newterm dlopen
# Capstone's decoders of other CPUs would be most of the file.
OTHER_CPUS := AArch64 ARM BPF EVM M680X M68K MOS65XX Mips PPC RISCV SH Sparc SystemZ TMS320C64x \
	TRICORE WASM XCore
LEFT_OUT := $(if $(filter x86,$(ARCH)),$(OTHER_CPUS:%=%_global_init) $(OTHER_CPUS:%=%_option))
CARRIED_LOCALE := /usr/lib/locale/C.utf8/LC_CTYPE
CARRIED_TERMINALS := ansi linux vt100 vt102 vt220 xterm xterm-256color screen screen-256color \
	screen.xterm-256color tmux tmux-256color rxvt rxvt-unicode rxvt-unicode-256color
LINKED_PACKAGES := libc6 libgcc-s1 libbpf-dev libelf-dev libjansson-dev libncurses-dev \
	libexpat1-dev libcap-dev libzstd-dev zlib1g-dev libevent-dev $(if $(filter x86,$(ARCH)),libcapstone-dev)

static: $(STATIC)/kvmlens $(STATIC)/NOTICES
test test-full: $(STATIC)/kvmlens

# The linker warns of three functions that look names up. kvmlens gives them only numbers.
$(STATIC)/kvmlens: $(OBJECTS) $(call objects,packaging/static/standalone.c) $(STATIC)/carried.o
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -static-pie -s -Wl,-z,now,--gc-sections \
		$(WRAPPED:%=-Wl,--wrap=%) $(LEFT_OUT:%=-Wl,--defsym=%=abort) \
		-o $@ $^ $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES)) -lm

$(STATIC)/exitgen: $(EXITGEN)
	$(call show,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -static -s -pthread -o $@ $^

$(STATIC)/carried.o: packaging/static/carried.S $(STATIC)/terminfo
	$(call show,AS) $(CC) -DLOCALE='"$(CARRIED_LOCALE)"' -DTERMINFO='"$(STATIC)/terminfo"' -c -o $@ $<

$(STATIC)/terminfo: packaging/rules.mk | $(filter deps,$(MAKECMDGOALS))
	$(call show,GEN) for name in $(CARRIED_TERMINALS); do \
		entry=$$(infocmp -x -0 -q -Q2 $$name) && printf '%s\0' $$name $$entry || exit; done >$@

$(STATIC)/NOTICES: LICENSE packaging/rules.mk | $(filter deps,$(MAKECMDGOALS))
	$(call show,GEN) { cat LICENSE LICENSES/* && for package in $(LINKED_PACKAGES); do \
		$(if $(SYSROOT),cat $(SYSROOT)/var/lib/unpacked/$$package,dpkg-query -Wf \
		'\n==> $${source:Package} $${source:Version} <==\n' $$package:$$(dpkg --print-architecture)) && \
		cat $(SYSROOT)/usr/share/doc/$$package/copyright || exit; done && \
		tail -n +1 /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/*GPL-3; } >$@

test-packages: tools static $(STATIC)/exitgen deb rpm
	+@$(MAKE) --no-print-directory ARCH=arm64 static
	@$(AFRESH) bats --timing tests/packages
	@LAB_VENDOR=intel bats --timing tests/packages/kubevirt.bats

C_FILES += packaging/static/standalone.c
SHELL_FILES += packaging/debian/kvmlens.prerm
