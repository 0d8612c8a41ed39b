package configs

import _ "embed"

// Prices is the catalog of providers' list prices, in the CSV form that the price book exports and imports.
//
//go:embed prices.csv
var Prices []byte

// OlderPrices has the same form. Its models are no longer offered by their makers,
// but a cloud still sells them, or the maker still takes and bills their names.
//
//go:embed prices-older.csv
var OlderPrices []byte
