package parquet

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/parquet-go/parquet-go"
)

// unnamedIndex matches what pandas and Dask call an index that has no name. The name outlasts
// their metadata, which other programs drop when they copy a table.
var unnamedIndex = regexp.MustCompile(`^__(index_level_\d+|null_dask_index)__$`)

var (
	durationType  = regexp.MustCompile(`^(?:timedelta64|duration)\[(\w+)\]`)
	durationUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}
)

// pandasDurations returns, by name, the unit of each column that pandas notes as durations.
// Parquet has no such type, and stores them as plain integers.
func pandasDurations(file *parquet.File) map[string]time.Duration {
	var notes struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		} `json:"columns"`
	}
	if stored, found := file.Lookup("pandas"); !found || json.Unmarshal([]byte(stored), &notes) != nil {
		return nil
	}
	units := map[string]time.Duration{}
	for _, c := range notes.Columns {
		if match := durationType.FindStringSubmatch(c.Type); match != nil {
			units[c.Name] = durationUnits[match[1]]
		}
	}
	return units
}
