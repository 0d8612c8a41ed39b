#!/bin/sh
# The ledger, its backups and their owner outlive even a purge.
set -eu

case $1 in remove | purge) ;; *) exit 0 ;; esac
if [ "$1" = purge ]; then
	rm -f /etc/launchpad/launchpad.yaml /etc/launchpad/environment
	rmdir /etc/launchpad 2>/dev/null || true
	rm -rf /var/cache/launchpad
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
echo "Launchpad's data is kept in /var/lib/launchpad."
