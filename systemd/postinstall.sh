#!/bin/sh
# Makes the service user and tells systemd of the unit. Starting and restarting
# are left to the operator, since a restart loads every model again.
set -eu

if ! getent passwd launchpad >/dev/null; then
	useradd --system --user-group --home-dir /var/lib/launchpad --no-create-home --shell /usr/sbin/nologin launchpad
fi
for group in video render; do
	if getent group "$group" >/dev/null; then
		usermod --append --groups "$group" launchpad
	fi
done
# The config can hold an attached engine's key.
chgrp launchpad /etc/launchpad/launchpad.yaml
chmod 640 /etc/launchpad/launchpad.yaml

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
if systemctl is-active --quiet launchpad 2>/dev/null; then
	echo "Launchpad is installed. To run the new version: systemctl restart launchpad"
else
	echo "Launchpad is installed. Edit /etc/launchpad/launchpad.yaml, then: systemctl enable --now launchpad"
	echo "To set the admin password after that: launchpad admin reset-password"
fi
