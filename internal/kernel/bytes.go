package kernel

// ClassifyBytes returns a bit for each byte that is a space or a control character,
// and a bit for each that is one of two marks.
func ClassifyBytes(text *[64]byte, first, second byte) (blanks, marks uint64) {
	return classifyBytes(text, first, second)
}

func classifyBytesGo(text *[64]byte, first, second byte) (blanks, marks uint64) {
	for k, c := range text {
		if c <= ' ' {
			blanks |= 1 << k
		}
		if c == first || c == second {
			marks |= 1 << k
		}
	}
	return blanks, marks
}
