#!/bin/sh
# Makes the service's user, state directory and first config, and tells systemd of the
# unit. A service that runs is handed over to the new version. Starting one is left to the operator.
set -eu

program=${LAUNCHPAD_PROGRAM:-/usr/bin/launchpad}
config=/etc/launchpad/launchpad.yaml
# Under cloud-init there is no HOME, and the commands below look for it.
export HOME="${HOME:-/root}"

if ! getent passwd launchpad >/dev/null; then
	getent group launchpad >/dev/null || groupadd --system launchpad
	useradd --system --gid launchpad --home-dir /var/lib/launchpad --no-create-home --shell /usr/sbin/nologin launchpad
fi
for group in video render; do
	if getent group "$group" >/dev/null; then
		usermod --append --groups "$group" launchpad
	fi
done
# It is made before the first start, so that commands under sudo know whose files to leave in it.
[ -d /var/lib/launchpad ] || install -d -m 700 -o launchpad -g launchpad /var/lib/launchpad

# The config is the operator's from here on: no upgrade changes it, or asks about it.
if [ ! -e "$config" ]; then
	install -d -m 755 /etc/launchpad
	"$program" config init "$config"
	# It can hold an attached engine's key.
	chgrp launchpad "$config"
	chmod 640 "$config"
elif env | grep -q '^LAUNCHPAD_PRICING_'; then
	echo "$config is kept as it is, so the rates that you gave were not set. Edit them there."
fi
[ -e /etc/launchpad/environment ] || install -m 600 /dev/null /etc/launchpad/environment

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
if systemctl is-active --quiet launchpad 2>/dev/null; then
	if ! "$program" upgrade --config "$config"; then
		echo "Launchpad is installed, but the earlier version still serves. Mend the cause above, then: launchpad upgrade"
		echo "A version that has no such route needs: systemctl restart launchpad"
	fi
else
	echo "Launchpad is installed. Edit $config, then: systemctl enable --now launchpad"
	echo "To set the admin password after that: launchpad admin reset-password"
fi
