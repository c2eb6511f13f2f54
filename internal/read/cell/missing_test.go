package cell

import "testing"

func TestTheListedWordsAreThoseAccepted(t *testing.T) {
	for _, word := range UsualMissing {
		if !IsMissing([]byte(word)) {
			t.Errorf("%q is not missing", word)
		}
	}
	for _, word := range UsualVague {
		if !IsVague([]byte(word)) {
			t.Errorf("%q is not vague", word)
		}
	}
}
