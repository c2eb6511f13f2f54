package cli

import (
	"context"
	"fmt"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/base/text"
)

// A streamFile is where a stream's model goes. Saves at intervals replace an earlier
// model there, for those who read it meanwhile, but it returns if the stream fails.
type streamFile struct {
	path       string
	hadEarlier bool
	backup     *outfile.Backup // of the earlier model, once it has been replaced
	// earlierRows are those of the model that the stream goes on from, and savedRows are this run's.
	earlierRows, savedRows int
}

func newStreamFile(path string, earlierRows int) *streamFile {
	return &streamFile{path: path, earlierRows: earlierRows, hadEarlier: outfile.HasContent(path)}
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
	s.savedRows = m.Fit().Rows - s.earlierRows
	return nil
}

// fail keeps both the earlier model and what was learned, which is nil if that makes
// no model. It returns lines to follow the error, which say where each of them is.
func (s *streamFile) fail(learned *descent.Model) (outcome string) {
	if learned != nil {
		if path, err := s.saveLearned(learned); err != nil {
			outcome = fmt.Sprintf("\nWhat was learned could not be saved: %s", withFlags(err))
		} else {
			outcome = fmt.Sprintf("\nThe model of the %s before it is saved in %s", text.Plural(learned.Fit().Rows-s.earlierRows, "row"), text.Plain(path))
		}
	} else if s.savedRows > 0 && !s.hadEarlier {
		outcome = fmt.Sprintf("\n%s has the model of the first %s", text.Plain(s.path), text.Plural(s.savedRows, "row"))
	}
	if s.backup != nil {
		if err := s.backup.Restore(); err != nil {
			return fmt.Sprintf("%s\nThe earlier model could not be put back: %v", outcome, err)
		}
	}
	if s.hadEarlier && (learned != nil || s.savedRows > 0) {
		outcome += fmt.Sprintf("\n%s is as it was before this run", text.Plain(s.path))
	}
	return outcome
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
