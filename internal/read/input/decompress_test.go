package input

import (
	"archive/tar"
	"bytes"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
)

func unhex(digits string) string {
	content, _ := hex.DecodeString(digits)
	return string(content)
}

// Each is line, as the format's own program packs it.
var (
	line        = "a,1\n"
	asBzip2     = unhex("425a683931415926535920bf926c000001d90000100004200020002000219a68334d32bc5dc914e1424082fe49b0")
	asEmptyBzip = unhex("425a683917724538509000000000")
	asXZ        = unhex("fd377a585a000004e6d6b446020021010c0000008f98419c010003612c310a00ee24dd9adfc35d4a00011c046f2c9cc11fb6f37d010000000004595a")
	asXZBCJ     = unhex("fd377a585a000004e6d6b4460201040021010c00d67c18af010003612c310a00ee24dd9adfc35d4a00011c046f2c9cc11fb6f37d010000000004595a")
	asXZDelta   = unhex("fd377a585a000004e6d6b446020103010021010c03d9a61301000361cb05d900ee24dd9adfc35d4a00011c046f2c9cc11fb6f37d010000000004595a")
	asLZMA      = unhex("5d00000400ffffffffffffffff00308b0220ad93cffffffc020000")
	asLZ4       = unhex("04224d186440a704000080612c310a000000005249831d")
	asPzstd     = unhex("502a4d18040000001100000028b52ffd0458210000612c310a0d04d109")
	asLongZstd  = unhex("28b52ffd04a8210000612c310a0d04d109")
	zeros       = strings.Repeat("\x00", 512)
)

func TestSoundArchivesAreRead(t *testing.T) {
	for form, c := range map[string]struct {
		content string
		lines   int
	}{
		"gzip with padding":       {compress(line) + compress("") + compress(line) + zeros, 2},
		"gzip with one zero":      {compress(line) + "\x00", 1},
		"bzip2 streams":           {asEmptyBzip + asBzip2 + asBzip2, 2},
		"bzip2 with padding":      {asBzip2 + zeros, 1},
		"xz streams with padding": {asXZ + zeros + asXZ + zeros, 2},
		"lzma":                    {asLZMA, 1},
		"lzma streams":            {asLZMA + asLZMA, 2},
		"lz4 frames":              {asLZ4 + asLZ4, 2},
		"pzstd":                   {asPzstd + asPzstd, 2},
	} {
		if got, err := readBack(t, c.content); got != strings.Repeat(line, c.lines) || err != nil {
			t.Errorf("%s: got %q, %v", form, got, err)
		}
	}
}

func TestNoCutOrOverwrittenArchivePassesForSound(t *testing.T) {
	const longestMagic = 10
	damaged := []string{compress(line) + zeros + compress(line), compress(line) + "more", asBzip2 + zeros + asBzip2, strings.Replace(asXZ, "\x21\x01", "\x04\x01", 1)}
	for _, whole := range []string{compress(line), asBzip2, asXZ, asLZMA, asLZ4, asLongZstd[:5] + "\x00" + asLongZstd[6:]} {
		for size := longestMagic; size < len(whole); size++ {
			damaged = append(damaged, whole[:size])
		}
	}
	for _, content := range damaged {
		if got, err := readBack(t, content); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%x: got %q, %v", content, got, err)
		}
	}
}

func TestWhatCannotBeUnpackedIsNamed(t *testing.T) {
	var archive bytes.Buffer
	if err := tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "data.csv"}); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"BCJ":            asXZBCJ,
		"delta":          asXZDelta,
		"7z":             "7z\xbc\xaf\x27\x1c\x00\x04",
		".Z":             "\x1f\x9d\x90a",
		"LZO":            "\x89LZO\x00\r\n\x1a\n",
		"tar":            compress(archive.String()),
		"inside another": compress(compress(line)),
		"dictionary":     "\x28\xb5\x2f\xfd\x01\x00\x07\x01\x00\x00",
		"window":         "\x28\xb5\x2f\xfd\x00\xb0\x01\x00\x00",
	} {
		_, err := readBack(t, content)
		if err == nil {
			t.Fatalf("%s is read", name)
		}
		if message := err.Error(); !strings.Contains(message, name) || !strings.Contains(message, "not supported") || strings.Contains(message, "damaged") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAHeaderMayStartLikeAMagicNumber(t *testing.T) {
	for _, header := range []string{"BZh,y", "BZh9,y", "BZh91AY,y", "PK,y", "PAR1,y", "PAR1", "PAR1\r", "PAR1\ty", "PARENT,y", "LZIP,y", "7z,y", "]"} {
		content := header + "\n1,2\n"
		if got, err := readBack(t, content); got != content || err != nil || Of("f", []byte(content)).IsParquet() {
			t.Errorf("%q: got %q, %v", header, got, err)
		}
	}
}

func TestBrotliIsKnownByItsName(t *testing.T) {
	read := func(content []byte) (string, error) {
		path := filepath.Join(t.TempDir(), "data.br")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := Open(t.Context(), path, Options{})
		if err != nil {
			return "", err
		}
		defer file.Close()
		return string(file.head), nil
	}
	want := strings.Repeat(line, 9)
	var packed bytes.Buffer
	w := brotli.NewWriter(&packed)
	_, _ = io.WriteString(w, want)
	_ = w.Close()
	for _, content := range [][]byte{packed.Bytes(), []byte(want)} {
		if got, err := read(content); got != want || err != nil {
			t.Errorf("%x: got %q, %v", content, got, err)
		}
	}
	if _, err := read(packed.Bytes()[:packed.Len()-1]); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}
