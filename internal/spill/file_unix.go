//go:build unix

package spill

import "os"

func createNameless(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "descent-") // mode 0600
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
