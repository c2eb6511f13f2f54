package table

import (
	"slices"
	"testing"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/testkit/readtest"
)

func TestALaterFileIsReadAsTrainingWas(t *testing.T) {
	open := func(content string, like *feature.Table) File {
		file, err := Opening{Like: like, Threads: 1}.Open(t.Context(), input.Of("f", []byte(content)))
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	training := open("x,colour,y\n1,red,no\n5,blue,yes\n", nil) // x has mean 3 and deviation 2
	plan, _, err := Guess(training, survey.Choices{}, 10)
	if err != nil {
		t.Fatal(err)
	}
	coding, err := Learn(t.Context(), plan, []File{training})
	if err != nil {
		t.Fatal(err)
	}
	sink := &readtest.Sink{Coding: &coding}
	r := Reader{Settings: format.Settings{Threads: 1, Sink: sink}, Coding: &coding}
	if err := r.Read(t.Context(), open("Y;Colour;x\nYES;RED;7\n;red;1\nmaybe;green;2\n", coding.Table)); err != nil {
		t.Fatal(err)
	}
	if want := []string{"1 1 x:2 colour=red:1", "2 1 x:-0.5"}; !slices.Equal(sink.Rows, want) {
		t.Errorf("got %q, want %q", sink.Rows, want)
	}
	if last := sink.Last; last.Notes.Skipped != 1 || last.Notes.Odd[feature.UnseenCategory].Rows != 1 || !slices.Equal(last.LabelNames, []string{"no", "yes", "maybe"}) {
		t.Errorf("got the notes %+v and the labels %v", last.Notes, last.LabelNames)
	}
}
