package detect

import "strings"

// commonPairs has, for each letter from a to z, the letters that often follow it in English and in code.
var commonPairs = [26]string{
	"bcdgiklmnprstuvxy", "aeilouy", "acehiklortu", "aeiosu", "acdefilmnpqrstvwxy", "aefilortu", "aehilru", "aeiotu",
	"abcdefglmnoprstvz", "eo", "ei", "adeilostuy", "abeimopu", "acdefginostuy", "abcdfgiklmnoprstuvw", "aehiloprtu",
	"u", "acdeimnorstuvy", "acehiopstuy", "aehiorstuy", "abcdeilmnprst", "aei", "aehio", "pt", "eps", "e",
}

// readsAsWords reports whether a value is more like a name in code, such as torch.bfloat16, than like a
// generated token. Most of a name's neighbouring characters are common pairs, and a quarter of a token's at most.
func readsAsWords(value []byte) bool {
	lowered := appendLower(nil, value)
	pairs, common := 0, 0
	for i := 1; i < len(lowered); i++ {
		before, after := lowered[i-1], lowered[i]
		isWordStart := classOf[value[i-1]] == lower && classOf[value[i]] == upper && i+2 < len(value) && count(value[i+1:i+3], lower) == 2
		if classOf[before]&alphanumeric == 0 || classOf[after]&alphanumeric == 0 || isWordStart {
			continue
		}
		pairs++
		if classOf[before] == lower && strings.IndexByte(commonPairs[before-'a'], after) >= 0 {
			common++
		}
	}
	return 20*common >= 9*pairs
}
