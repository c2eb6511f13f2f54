package cli

import (
	"context"
	"fmt"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/outfile"
	"github.com/descent/descent/internal/text"
)

// A streamFile is where a stream's model goes. Saves at intervals replace an earlier
// model there, for those who read it meanwhile, but it returns if the stream fails.
type streamFile struct {
	path       string
	hadEarlier bool
	backup     *outfile.Backup // of the earlier model, once it has been replaced
	savedRows  int
}

func newStreamFile(path string) *streamFile {
	return &streamFile{path: path, hadEarlier: outfile.HasContent(path)}
}

// saveSoFar saves the model of a stream that may yet fail.
func (s *streamFile) saveSoFar(m *descent.Model) (err error) {
	if s.hadEarlier && s.backup == nil && outfile.HasContent(s.path) {
		if s.backup, err = outfile.NewBackup(s.path); err != nil {
			return err
		}
	}
	if err := m.Save(s.path); err != nil {
		return err
	}
	s.savedRows = m.Fit().Rows
	return nil
}

// fail keeps both the earlier model and what was learned, which is nil if that makes
// no model. It returns the fault, with where each of them is.
func (s *streamFile) fail(fault error, learned *descent.Model) error {
	if learned != nil {
		if path, err := s.saveLearned(learned); err != nil {
			fault = fmt.Errorf("%w\nWhat was learned could not be saved: %w", fault, err)
		} else {
			fault = fmt.Errorf("%w\nThe model of the %s before it is saved in %s", fault, text.Plural(learned.Fit().Rows, "row"), text.Plain(path))
		}
	} else if s.savedRows > 0 && !s.hadEarlier {
		fault = fmt.Errorf("%w\n%s has the model of the first %s", fault, text.Plain(s.path), text.Plural(s.savedRows, "row"))
	}
	if s.backup != nil {
		if err := s.backup.Restore(); err != nil {
			return fmt.Errorf("%w\nThe earlier model could not be put back: %w", fault, err)
		}
	}
	if s.hadEarlier && (learned != nil || s.savedRows > 0) {
		return fmt.Errorf("%w\n%s is as it was before this run", fault, text.Plain(s.path))
	}
	return fault
}

func (s *streamFile) saveLearned(m *descent.Model) (path string, err error) {
	if s.hadEarlier {
		return outfile.WriteNew(context.Background(), s.path+".partial", m.Write)
	}
	return s.path, m.Save(s.path)
}

func (s *streamFile) close() {
	if s.backup != nil {
		s.backup.Discard()
	}
}
