package gpu

// Xid is an error that the driver raised for a GPU.
type Xid struct {
	UUID string `json:"uuid"`
	Code uint64 `json:"code"`
}

// XidMeaning says in plain words what an Xid code means, and what to do about it.
func XidMeaning(code uint64) string {
	switch code {
	case 8, 11, 13, 31, 43, 69:
		return "a program faulted on the GPU; suspect the card only if different engines do it"
	case 45:
		return "the driver cleaned up after a program that was stopped, or after an earlier error"
	case 46, 109, 158:
		return "the GPU stopped answering in time; reset it or reboot"
	case 54:
		return "the GPU lacks power; check its power cables"
	case 48, 95, 140:
		return "an uncorrectable memory error; reset the GPU or reboot"
	case 63:
		return "failing memory was marked for replacement, which takes effect when the GPU is reset"
	case 64:
		return "failing memory could not be replaced; reset the GPU and contact its vendor"
	case 74:
		return "an NVLink error; reset the GPU or reboot"
	case 79:
		return "the GPU fell off the bus; reboot, and check its power and cooling"
	case 92:
		return "many correctable memory errors; the card may be wearing out"
	case 94:
		return "a memory error that was confined to one program, which must restart"
	case 62, 119, 120:
		return "the GPU's firmware failed or stopped answering; reset the GPU or reboot"
	case 154:
		return "another error needs a recovery step, which the kernel log names"
	}
	return "see NVIDIA's Xid catalog, and the kernel log"
}
