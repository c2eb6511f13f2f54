package parquet_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/read/parquet"
	"github.com/descent/descent/internal/testkit/testenv"
)

const writeTables = `
import base64, datetime as dt, decimal, uuid
import numpy as np, pandas as pd, polars as pl, pyarrow as pa, pyarrow.parquet as pq, pyarrow.parquet.encryption as pe
D = decimal.Decimal
def pair(value, kind): return pa.array([value, None], kind)
table = pa.table({
    "list": pair([{"a": 1, "b": 2}], None),
    "half": pa.array(np.array([-2.5, np.nan], "f2")),
    "id": pair(D(10**37 + 1), pa.decimal128(38, 0)),
    "price": pair(D("1234.567"), pa.decimal128(38, 18)),
    "int64": pair(-2**63 + 1, pa.int64()),
    "int8": pair(-7, pa.int8()),
    "uint16": pair(65535, pa.uint16()),
    "float32": pair(0.1, pa.float32()),
    "tags": pair(["a", None, "b"], None),
    "wait": pair(360061500, pa.duration("ms")),
    "uint64": pair(2**64 - 1, pa.uint64()),
    "uint32": pair(2**32 - 1, pa.uint32()),
    "time32": pair(dt.time(1, 2, 3, 500000), pa.time32("ms")),
    "time64": pair(dt.time(23, 59, 59, 1), pa.time64("ns")),
    "stamp": pair(-1500, pa.timestamp("ms")),
    "zoned": pair(1_000_001, pa.timestamp("us", "UTC")),
    "date": pair(-1, pa.date32()),
    "uuid": pair(b"0123456789abcdef", pa.uuid()),
    "json": pair("[1]", pa.json_()),
    "null": pa.nulls(2),
    "bool": pair(True, pa.bool_()),
})
pq.write_table(table, "arrow")
pq.write_table(table, "arrow2", data_page_version="2.0", use_dictionary=False)
pq.write_table(table, "int96", use_deprecated_int96_timestamps=True)
pl.from_arrow(table.drop_columns(["half", "uuid", "json"])).write_parquet("polars")

frame = pd.DataFrame({"y": [1.5, 2.5], "wait": pd.to_timedelta(["100:01:01.5", None]), "lag": np.array([-61, "NaT"], "m8[s]")})
frame.index = pd.MultiIndex.from_arrays([[7, 3], [5, 9]], names=["named", None])
frame.to_parquet("pandas")

class Keys(pe.KmsClient):
    def wrap_key(self, key, name): return base64.b64encode(key)
for plain in False, True:
    settings = pe.EncryptionConfiguration(footer_key="k", column_keys={"k": ["id"]}, plaintext_footer=plain)
    secret = pe.CryptoFactory(lambda _: Keys()).file_encryption_properties(pe.KmsConnectionConfig(), settings)
    pq.write_table(table.select(["id"]), f"encrypted{plain}", encryption_properties=secret)
`

func TestFilesOfOtherWriters(t *testing.T) {
	python := exec.CommandContext(t.Context(), testenv.Need(t, "DESCENT_PYTHON", "a Python with pandas, PyArrow and Polars"), "-c", writeTables)
	python.Dir = t.TempDir()
	if out, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	want := map[string]string{
		"half": "-2.5", "id": "10000000000000000000000000000000000001", "price": "1234.567",
		"int8": "-7", "uint16": "65535", "float32": "0.1", "tags": `["a","b"]`, "int64": "-9223372036854775807", "uint64": "18446744073709551615", "uint32": "4294967295",
		"time32": "01:02:03.5", "time64": "23:59:59.000001", "wait": "100:01:01.5", "lag": "-00:01:01",
		"stamp": "1969-12-31T23:59:58.5Z", "zoned": "1970-01-01T00:00:01.000001Z", "date": "1969-12-31",
		"uuid": "30313233-3435-3637-3839-616263646566", "json": "[1]", "bool": "true",
		"y": "1.5", "named": "7", "__index_level_1__": "5",
	}
	second := map[string]string{"y": "2.5", "named": "3", "__index_level_1__": "9"}
	leftOut := map[string]string{"list": "nested", "__index_level_1__": "a pandas index"}
	for _, name := range []string{"arrow", "arrow2", "int96", "polars", "pandas"} {
		file, err := os.ReadFile(filepath.Join(python.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
		table, err := parquet.Open(name, bytes.NewReader(file), int64(len(file)), 1, nil)
		if err != nil {
			t.Fatal(err)
		}
		rows := table.Sample()
		if rows.Len() != 2 {
			t.Fatalf("%s has %d rows", name, rows.Len())
		}
		for at, column := range rows.Names {
			first := string(rows.Raw(0, at))
			got := []string{first, string(rows.Raw(1, at)), rows.Unreadable[at]}
			if want := []string{want[column], second[column], leftOut[column]}; !slices.Equal(got, want) {
				t.Errorf("%s, column %s: got %q, want %q", name, column, got, want)
			}
		}
	}
	for _, name := range []string{"encryptedFalse", "encryptedTrue"} {
		_, err := datafile.Read(t.Context(), filepath.Join(python.Dir, name), datafile.Options{Target: "id"})
		if err == nil || !strings.Contains(err.Error(), "encrypted Parquet is not supported") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
