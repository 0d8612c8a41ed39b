#!/bin/sh
# Stops the service when the package is removed, and leaves it running through an upgrade.
set -eu

if [ "$1" = remove ]; then
	if [ -d /run/systemd/system ]; then
		systemctl stop launchpad
	fi
	rm -f /etc/systemd/system/multi-user.target.wants/launchpad.service
fi
