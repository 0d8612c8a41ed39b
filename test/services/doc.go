// Package services tests the real binary against real outside services, such as a mail server. "make e2e" installs and runs them.
package services
