package folder_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/folder"
)

// folderOf returns a new folder in which each file has one row.
func folderOf(t *testing.T, names ...string) string {
	root := t.TempDir()
	for k, name := range names {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, fmt.Appendf(nil, "x,y\n%d,a\n", k), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestTheLayoutsOfSparkAndHive(t *testing.T) {
	root := folderOf(t, "_SUCCESS", "._SUCCESS.crc", "_common_metadata", "_committed_12", ".DS_Store", "~$book.xlsx",
		"day=2024-01-31 10%3A00/region=__HIVE_DEFAULT_PARTITION__/000000_0", "day=2024-01-31 10%3A00/region=n%2Fw/.part-0.csv.crc",
		"day=2024-01-31 10%3A00/region=n%2Fw/part-0.csv", "_kind=a/part-0.csv")
	files, passedOver, err := folder.List([]string{root})
	var got [][]folder.Column
	for _, f := range files {
		got = append(got, f.Partition)
	}
	day := folder.Column{Name: "day", Value: "2024-01-31 10:00"}
	want := [][]folder.Column{{{Name: "_kind", Value: "a"}}, {day, {Name: "region"}}, {day, {Name: "region", Value: "n/w"}}}
	if err != nil || passedOver != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, without %v: %v", got, passedOver, err)
	}
}

func TestWhatIsPassedOverIsNamed(t *testing.T) {
	root := folderOf(t, "2023.csv", "_2024.csv", "_temporary/0/part-1.csv", "_SUCCESS")
	data, err := datafile.Read(t.Context(), root, datafile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{filepath.Join(root, "_2024.csv"), filepath.Join(root, "_temporary")}; data.Rows() != 1 || !slices.Equal(data.PassedOver(), want) {
		t.Errorf("%d rows, without %v", data.Rows(), data.PassedOver())
	}
}

func TestTablesWithVersionsAreRefusedInWholeAndInPart(t *testing.T) {
	for log, partition := range map[string]string{
		"_delta_log/00000000000000000000.json":                                 "year=2024/month=1",
		".hoodie/hoodie.properties":                                            "year=2024",
		"metadata/v2.metadata.json":                                            "data/year=2024",
		"metadata/00001-8a3f6d2e-0c1b-4e0a-9f57-3b1c2d4e5f60.gz.metadata.json": "data",
		"year=2024/delta_0000002_0000002_0000/000000_0":                        "year=2024",
	} {
		root := folderOf(t, log, partition+"/a.csv", partition+"/b.csv")
		inside := filepath.Join(root, partition)
		for _, paths := range [][]string{{root}, {inside}, {inside + "/a.csv", inside + "/b.csv"}} {
			if _, _, err := folder.List(paths); err == nil || !strings.Contains(err.Error(), "has versions") {
				t.Errorf("%v beside %s: got %v", paths, log, err)
			}
		}
		if _, _, err := folder.List([]string{inside + "/a.csv"}); err != nil {
			t.Errorf("one file beside %s: %v", log, err)
		}
	}
}

func TestFoldersGiveColumnsHoweverTheFilesAreNamed(t *testing.T) {
	root := folderOf(t, "region=north/part-0.csv", "region=south/part-0.csv", "region=south/part-1.csv")
	for _, pattern := range []string{"", "r*", "*/*.csv"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		data, err := datafile.ReadAll(t.Context(), paths, datafile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if counts := block.Of(data).Schema().Coding().Table.Use(2, true); data.Rows() != 3 || counts != "category, 2 values" {
			t.Errorf("%s gives %d rows, and a %s", pattern, data.Rows(), counts)
		}
		if _, err := datafile.Read(t.Context(), root+"/region=south/part-1.csv", datafile.Options{Schema: data.Schema()}); err != nil {
			t.Errorf("one later file: %v", err)
		}
	}
	if err := os.WriteFile(root+"/region=south/part-2.csv", []byte("x,z,y\n1,2,b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := datafile.Read(t.Context(), root, datafile.Options{}); err == nil || !strings.Contains(err.Error(), `part-2.csv has "z"`) {
		t.Errorf("got %v", err)
	}
}
