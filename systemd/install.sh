#!/bin/sh
# Installs Launchpad from a built checkout or an unpacked tarball; with "remove", takes it
# away and keeps its config and data. With DESTDIR, files are only staged.
set -eu
cd "$(dirname "$0")/.."

DESTDIR=${DESTDIR:-}
PREFIX=${PREFIX:-/usr/local}
program=$PREFIX/bin/launchpad
unit=$DESTDIR/etc/systemd/system/launchpad.service
share=$DESTDIR$PREFIX/share
bash=$share/bash-completion/completions/launchpad
zsh=$share/zsh/site-functions/_launchpad
fish=$share/fish/vendor_completions.d/launchpad.fish

if [ -z "$DESTDIR" ] && [ "$(id -u)" != 0 ]; then
	echo "Run this with sudo." >&2
	exit 1
fi
umask 022

case ${1:-install} in
install)
	install -D -m 755 bin/launchpad "$DESTDIR$program"
	sed "s|/usr/bin/launchpad|$program|" systemd/launchpad.service | install -D -m 644 /dev/stdin "$unit"
	bin/launchpad completion bash | install -D -m 644 /dev/stdin "$bash"
	bin/launchpad completion zsh | install -D -m 644 /dev/stdin "$zsh"
	bin/launchpad completion fish | install -D -m 644 /dev/stdin "$fish"
	install -D -m 644 -t "$share/launchpad" configs/grafana-dashboard.json configs/prometheus-alerts.yaml
	if [ -z "$DESTDIR" ]; then
		LAUNCHPAD_PROGRAM=$program sh systemd/postinstall.sh
	elif [ ! -e "$DESTDIR/etc/launchpad/launchpad.yaml" ]; then
		mkdir -p "$DESTDIR/etc/launchpad"
		bin/launchpad config init "$DESTDIR/etc/launchpad/launchpad.yaml"
	fi
	;;
remove)
	[ -n "$DESTDIR" ] || [ ! -e "$unit" ] || sh systemd/preremove.sh remove
	rm -f "$DESTDIR$program" "$unit" "$bash" "$zsh" "$fish"
	rm -rf "$share/launchpad"
	[ -n "$DESTDIR" ] || sh systemd/postremove.sh remove
	;;
*)
	echo "usage: $0 [install|remove]" >&2
	exit 2
	;;
esac
