package pages

import "net/url"

// Capacity is the path of the Capacity page.
const Capacity = "/capacity"

// CapacityOf returns the path of that page for one model.
func CapacityOf(model string) string { return Capacity + "?model=" + url.QueryEscape(model) }
