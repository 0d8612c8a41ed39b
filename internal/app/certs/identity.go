package certs

import (
	"crypto/x509"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
)

// identity is every name and address by which clients may reach this host.
type identity struct {
	names []string
	// networks are the host's addresses, each with the mask of its network.
	networks []*net.IPNet
	// configured are the addresses in the configuration, which may lie beyond a NAT.
	configured []net.IP
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// identify adds the host's own name and addresses to the configured ones. What cannot be found is left out.
func identify(configured []string) identity {
	var id identity
	addrs, _ := net.InterfaceAddrs()
	for _, addr := range addrs {
		if network, ok := addr.(*net.IPNet); ok {
			id.networks = append(id.networks, network)
		}
	}
	host, _ := os.Hostname()
	for _, name := range append([]string{"localhost", host}, configured...) {
		name = canonical(name)
		ip := net.ParseIP(name)
		switch {
		case ip != nil && !ip.IsUnspecified():
			id.configured = append(id.configured, ip)
		case ip == nil && hostName.MatchString(name) && !slices.Contains(id.names, name):
			id.names = append(id.names, name)
		}
	}
	return id
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// addresses lists the host's addresses and the configured ones.
func (id identity) addresses() []net.IP {
	addresses := slices.Clone(id.configured)
	for _, network := range id.networks {
		addresses = append(addresses, network.IP)
	}
	return addresses
}

// constrain limits a CA to this host, so that its key cannot vouch for another site.
func (id identity) constrain(ca *x509.Certificate) {
	ca.PermittedDNSDomainsCritical = true
	ca.PermittedDNSDomains = id.names
	// A permitted name permits all that lie under it, and a host may be called "dev" or "ai".
	for _, name := range id.names {
		isParent := slices.ContainsFunc(id.names, func(other string) bool { return strings.HasSuffix(other, "."+name) })
		if !isParent {
			ca.ExcludedDNSDomains = append(ca.ExcludedDNSDomains, "."+name)
		}
	}
	ranges := []*net.IPNet{{IP: net.IP{127, 0, 0, 0}, Mask: net.CIDRMask(8, 32)}, single(net.IPv6loopback)}
	for _, network := range id.networks {
		if !permits(ranges, network.IP) {
			ranges = append(ranges, rangeOf(network))
		}
	}
	for _, ip := range id.configured {
		if !permits(ranges, ip) {
			ranges = append(ranges, single(ip))
		}
	}
	ca.PermittedIPRanges = ranges
}

// rangeOf returns the addresses that the host may be given in place of one that it has.
// DHCP moves it within a private network, and IPv6 within a /64. A public IPv4
// address stands alone, since its neighbours are other people's sites.
func rangeOf(network *net.IPNet) *net.IPNet {
	ip := network.IP
	prefix, bits := network.Mask.Size()
	switch {
	case ip.To4() == nil:
		prefix = max(prefix, 64)
	case ip.IsPrivate() && bits == 32:
		prefix = max(prefix, 16)
	default:
		return single(ip)
	}
	mask := net.CIDRMask(prefix, bits)
	return &net.IPNet{IP: ip.Mask(mask), Mask: mask}
}

func single(ip net.IP) *net.IPNet {
	if v4 := ip.To4(); v4 != nil {
		ip = v4
	}
	return &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))}
}

func permits(ranges []*net.IPNet, ip net.IP) bool {
	return slices.ContainsFunc(ranges, func(r *net.IPNet) bool { return r.Contains(ip) })
}

// fits reports whether a constrained CA may vouch for all of the identity.
func (id identity) fits(ca *x509.Certificate) bool {
	for _, name := range id.names {
		if !slices.Contains(ca.PermittedDNSDomains, name) {
			return false
		}
	}
	for _, ip := range id.addresses() {
		if !permits(ca.PermittedIPRanges, ip) {
			return false
		}
	}
	return true
}
