%global unit kvmlens-export.service
%global unitdir %{_prefix}/lib/systemd/system

Name:           kvmlens
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Live profiler of KVM exits
License:        BSD-2-Clause OR GPL-2.0-only
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  bpftool clang gcc help2man make
BuildRequires:  pkgconfig(libbpf) >= 1.1
%ifarch x86_64
BuildRequires:  pkgconfig(capstone) >= 4.0.2
%endif
BuildRequires:  pkgconfig(expat) pkgconfig(jansson) pkgconfig(libcap) pkgconfig(libelf)
BuildRequires:  pkgconfig(libevent_core) pkgconfig(libevent_extra) pkgconfig(libzstd)
BuildRequires:  pkgconfig(ncursesw) pkgconfig(zlib)

%description
kvmlens shows which virtual machine and vCPU exit to KVM, on which port, MSR
or address, and where the time goes. Then it says what to change. It works
through BPF, and needs no compiler or kernel headers on the host.

The package has a systemd unit for the Prometheus exporter, which is neither
enabled nor started.

%prep
%setup -q

%build
%set_build_flags
%make_build all man

%install
%make_install PREFIX=%{_prefix} DOCDIR=%{_docdir}/%{name} UNITDIR=%{unitdir}

# Spelt out, as systemd's macros are not on every system that has rpmbuild.
%preun
if [ "$1" -eq 0 ]; then
    systemctl --no-reload disable --now %{unit} >/dev/null 2>&1 || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    [ "$1" -eq 0 ] || systemctl try-restart %{unit} || :
fi

%files
%{_bindir}/kvmlens
%{unitdir}/%{unit}
%{_mandir}/man1/kvmlens*.1*
%{_datadir}/bash-completion/
%{_datadir}/zsh/
%dir %{_docdir}/%{name}
%license %{_docdir}/%{name}/LICENSE*
%doc %{_docdir}/%{name}/*.md
%doc %{_docdir}/%{name}/docs
%doc %{_docdir}/%{name}/deploy

%changelog
* @DATE@ The kvmlens developers <kvmlens@example.org> - @VERSION@-1
- Package the release of this number.
