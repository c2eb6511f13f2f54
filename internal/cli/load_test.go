//go:build linux

package cli

import (
	"fmt"
	"testing"
)

func TestTheCapAdvisedForALargeModelIsEnough(t *testing.T) {
	var text []byte
	for row := range 10_000 {
		text = fmt.Appendf(text, "%d |", row%2)
		for k := range 100 {
			text = fmt.Appendf(text, " w%d", 100*row+k)
		}
		text = append(text, '\n')
	}
	args := trainingOn(t, text)
	if messages, err := runUnderCap(t, 1024, args...); err != nil {
		t.Fatal(messages)
	}
	data, model := args[1], args[len(args)-1]
	followAdvice(t, "eval", model, data)
	followAdvice(t, "predict", model, data)
}
