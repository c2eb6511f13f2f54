package parquet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// This file names what the format allows but the library cannot read, so that it is not taken for damage.

// A limitError refuses a sound file.
type limitError struct{ error }

func unsupported(feature, remedy string) error {
	return limitError{fmt.Errorf("%s is not supported; %s", feature, remedy)}
}

const rewrite = "write the file again, as with PyArrow"

var errEncrypted = unsupported("encrypted Parquet", "decrypt the file first")

// explainFooter takes the library's error for a footer.
func explainFooter(err error) error {
	if strings.Contains(err.Error(), "DecryptionConfig") {
		return errEncrypted
	}
	// The library requires a KeyValue's value, which the format does not. No other required field is like it.
	value := thrift.Field{ID: 2, Type: thrift.BINARY}
	if missing, is := errors.AsType[*thrift.MissingField](err); is && missing.Field == value {
		return unsupported("Parquet metadata that has a key with no value", rewrite)
	}
	return err
}

func checkSupported(c *format.ColumnChunk) error {
	const recompress = "write the file with Snappy, zstd, gzip or LZ4_RAW"
	switch {
	case c.FilePath != "":
		return unsupported("a Parquet summary, whose rows are in other files,", "name those files")
	case c.MetaData.Codec == format.Lz4: //nolint:staticcheck // Spark still writes it
		return unsupported("Parquet compressed with Hadoop's LZ4", recompress)
	case c.MetaData.Codec == format.LZO:
		return unsupported("Parquet compressed with LZO", recompress)
	}
	return nil
}
