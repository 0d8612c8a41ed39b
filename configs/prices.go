package configs

import _ "embed"

// Prices is the catalog of providers' list prices, in the CSV form that the price book exports and imports.
//
//go:embed prices.csv
var Prices []byte
