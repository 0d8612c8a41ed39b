package serve

import "net/netip"

// Network is where a request comes from: an IPv4 address, or the /64 that one IPv6 host can pick addresses from.
func Network(remoteAddr string) string {
	// Everything that is not an IP address counts as one source.
	peer, _ := netip.ParseAddrPort(remoteAddr)
	addr := peer.Addr().Unmap()
	if addr.Is4() {
		return addr.String()
	}
	prefix, _ := addr.Prefix(64)
	return prefix.String()
}
