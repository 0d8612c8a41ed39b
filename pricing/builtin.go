package pricing

func builtIn() Catalog {
	opus, _ := TypedRates{"5", "0.5", "6.25", "25"}.Parse()
	return Catalog{DefaultComparison: {Rates: opus}}
}
