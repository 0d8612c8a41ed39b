package meter

import "github.com/google/uuid"

// Agents name their conversations by UUIDs, which would be the longest part of a row.
// One in its usual spelling is stored as packedMark and its 16 bytes. No label begins with that mark.
const packedMark = "\x00"

// pack returns a value of the dimension as it is stored.
func (d Dimension) pack(value string) string {
	if d != Conversation {
		return value
	}
	id, err := uuid.Parse(value)
	if err != nil || id.String() != value {
		return value
	}
	return packedMark + string(id[:])
}

// unpack is the inverse of pack.
func (d Dimension) unpack(stored string) string {
	if d != Conversation || len(stored) != len(packedMark)+len(uuid.UUID{}) || stored[:1] != packedMark {
		return stored
	}
	return uuid.UUID([]byte(stored[1:])).String()
}
