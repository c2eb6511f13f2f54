package spec

import "github.com/descent/descent/dataset"

// Reading says how to read. The zero value reads data to train on, and works out
// the rest. A column is a name, or a position from 1.
type Reading struct {
	// Schema, from a model, reads data for that model to score. Features that
	// the model never saw count for nothing.
	Schema dataset.Schema
	// Unlabelled ignores the labels, and lets rows go without.
	Unlabelled bool

	// Format is "libsvm", "csv", "tsv", "vw", "parquet", "jsonl", "xlsx", "fasttext" or "npy".
	Format string
	// Sheet names a workbook's. By default it is the first that is visible and not empty.
	Sheet string
	// Encoding is a name such as "windows-1252". A byte-order mark overrides it.
	Encoding string
	// Header and NoHeader say whether a table has one, where its looks would mislead.
	Header, NoHeader bool
	// Decimal is "point" or "comma", and DateOrder is "dmy", "mdy" or "ymd". They settle
	// cells such as 1,234, 01/02/2024 and 24-01-31 where the rest of the file does not.
	Decimal, DateOrder string

	// The rest of these fields shape the schema that training data is given.

	// Target is the column to predict, and Weight the column of row weights.
	Target, Weight string
	// LabelSeparator says that the target's cells have any number of labels, with this between them. A column of lists needs none.
	LabelSeparator string
	// Frequency is a column that says how many rows each one stands for, in standard errors and folds too.
	// A weight is instead a precision or an importance.
	Frequency string
	// Offset is a column that is added to the score, and Exposure one whose logarithm is, such as
	// the time over which events were counted. Later files need them too.
	Offset, Exposure string
	// Group is a column whose equal cells mark rows that descent.Tune must keep in
	// one fold, and that standard errors take as one cluster. It gives no features, and later files need not have it. Cells match
	// as categories do, and a row whose cell is missing is a group of its own.
	Group string
	// Ignore leaves out columns or VW namespaces, and the others set a column's kind.
	Ignore, Categorical, Numeric, Text []string
	// Cross adds the products of pairs of columns or namespaces.
	Cross [][2]string
	// Expand gives a table more features: any of "calendar", "curves", "codes", "characters" and "pairs", or
	// "all". descent.Train and descent.Tune then both use those. By default Train uses none, and
	// Tune keeps those that help; "none" stops that. Tune tries characters only under "auto",
	// since they slow the reading.
	Expand []string
	// HashBits, if not 0, hashes names to at most 2^HashBits features.
	HashBits int
	// Uncentred scales a table's numbers without taking out their means. Training with no
	// intercept puts the means back by itself, so this only saves it a copy of the rows.
	// But it cannot do that for a stream, or for Cross with HashBits.
	Uncentred bool
	// NoScale uses a table's numbers as they are written, so that the penalty and
	// an SVM's margin are in the file's own units.
	NoScale bool
	// Missing replaces the usual list of cells that have no value, such as NA and ?.
	// An entry may have several, with commas between. An empty cell is always missing.
	Missing []string
	// Labels says what the labels will be taken for, if that is known. As Classes,
	// 3.1 and 3.10 are two labels; as Numbers they are one. Train and Tune tell
	// them apart by their own options. Only a stream, which cannot look back, needs this.
	Labels Labels

	// Keep names columns, or a VW file's "tag", whose cells dataset.Kept will give.
	Keep []string
	// KeepSpaces leaves those cells their outer spaces.
	KeepSpaces bool
	// KeepHashedNames remembers each row's own names for its hashes, to explain its score.
	KeepHashedNames bool
	// Memory caps, in bytes, what reading and then training on the data take. By default
	// it is two thirds of what the machine or its container has. To hold the
	// whole process to it, also pass HeapLimit to debug.SetMemoryLimit.
	Memory int64
	// TempDir is the folder for what does not fit in memory, if not the system's.
	TempDir string
	// Threads limits the threads that parse; 0 means one for each processor.
	// The result does not depend on it.
	Threads int
}

// Labels says what a file's labels are.
type Labels int

// By default, labels that are numbers are classes if they have two values, or a few whole ones.
const (
	Classes Labels = iota + 1
	Numbers
)

// DefaultStreamBits is the HashBits of a stream that names none.
const DefaultStreamBits = 22
