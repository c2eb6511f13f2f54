package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/descent/descent/internal/base/text"
)

// A table that has versions keeps the files of rows that were replaced or deleted. Only its log says which those are.

// versionLog matches a table's folder, and then the log of Delta Lake, Hudi or Iceberg, or a transaction of Hive.
var versionLog = regexp.MustCompile(`^(|.*/)(_delta_log|\.hoodie|metadata/(v\d+|\d+-[^/]+)(\.gz)?\.metadata\.json(\.gz)?|(base|delta|delete_delta)_\d{7}[^/]*)$`)

// RefuseVersioned returns an error if a path is that of a table's log of versions.
func RefuseVersioned(path string) error {
	found := versionLog.FindStringSubmatch(filepath.ToSlash(path))
	if found == nil {
		return nil
	}
	return fmt.Errorf("%s is a table of Delta Lake, Hudi, Iceberg or Hive that has versions, which is not supported, since its files may hold rows that were deleted; write it out as Parquet",
		text.Plain(filepath.Clean(found[1])))
}

// refuseInsideVersioned looks for a log in a folder, and in those above while it is a partition's or Iceberg's folder of data.
func refuseInsideVersioned(path string) error {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	for isPart := true; isPart; path = filepath.Dir(path) {
		for _, place := range []string{path, filepath.Join(path, "metadata")} {
			entries, _ := os.ReadDir(place) // there may be no such folder
			for _, entry := range entries {
				if err := RefuseVersioned(filepath.Join(place, entry.Name())); err != nil {
					return err
				}
			}
		}
		_, isPart = columnOf(filepath.Base(path))
		isPart = isPart || filepath.Base(path) == "data"
	}
	return nil
}
