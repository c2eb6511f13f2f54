package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/descent/descent/internal/testkit/testenv"
)

// mixedTable returns rows with every kind of column. Unlike the training rows, later
// ones have gaps in every column, and categories and words that are new.
func mixedTable(header string, rows int, later bool) string {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	gappy := func(cell string, hasGaps bool) string {
		if hasGaps && random.IntN(5) == 0 {
			return pick("", "?", "null")
		}
		return cell
	}
	regions := []string{"EU", "NA", "AS"}
	words := []string{"good", "bad", "not", "very", "Good", "isn't", "cheap", "slow!"}
	if later {
		regions, words = append(regions, "OC", "eu"), append(words, "novel")
	}
	table := header + "\n"
	for range rows {
		age, income, days := 20+50*random.Float64(), 1000+100*random.NormFloat64(), random.IntN(900)
		review := make([]string, 3+random.IntN(6))
		for k := range review {
			review[k] = pick(words...)
		}
		region := pick(regions...)
		signal := age/20 + income/200 + float64(days)/400 + float64(strings.Count(region+strings.Join(review, ""), "good")) + random.NormFloat64()
		table += strings.Join([]string{
			gappy(fmt.Sprintf("%.2f", age), true),
			gappy(fmt.Sprintf("%.2f", income), later),
			gappy(time.Date(2021, 1, 1+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), true),
			gappy(region, true),
			gappy(strings.Join(review, " "), true),
			fmt.Sprintf("%.2f,%t,c%d", signal, signal > 9.5, int(signal)%3),
		}, ",") + "\n"
	}
	return table
}

func TestTheJSONExportAloneGivesOurPredictions(t *testing.T) {
	python := testenv.Need(t, "DESCENT_PYTHON", "a Python")
	const (
		plain   = "age,income,day,region,review,amount,large,kind"
		clashes = "region=EU,region=EU*region=AS,review:good,region,review,amount,large,kind"
		crosses = " --cross 1,2 --cross 1,1 --cross 2,2 --cross 1,3 --cross 2,4 --cross 3,4 --cross 4,5 --cross 1,5 --cross 5,5"
		amount  = "--target amount --ignore large,kind"
		large   = "--target large --ignore amount,kind"
		kind    = "--target kind --ignore amount,large"
	)
	for _, c := range [][2]string{
		{plain, amount},
		{plain, amount + crosses},
		{plain, amount + crosses + " --no-intercept --missing ?,null"},
		{plain, amount + " --loss poisson --l1 0.001 --cross 1,4"},
		{plain, amount + " --no-scale"},
		{plain, large + crosses},
		{plain, large + " --loss hinge"},
		{plain, large + " --loss hinge --calibrate"},
		{plain, kind + " --cross 2,4"},
		{plain, kind + " --loss squared-hinge --calibrate"},
		{clashes, amount + crosses},
		{plain, amount + " --expand all --cross 1,4"},
		{plain, amount + " --expand all --no-intercept --l1 0.001"},
		{plain, large + " --expand pairs --threshold 0.3"},
		{plain, kind + " --expand curves,calendar,pairs"},
		{plain, amount + " --kernel rbf"},
		{plain, large + " --kernel poly --coef0 1"},
		{plain, kind + " --kernel rbf"},
		{plain, kind + " --kernel linear --calibrate"},
	} {
		train, test := testenv.File(t, mixedTable(c[0], 200, false)), testenv.File(t, mixedTable(c[0], 100, true))
		exported, ours := exportAndPredict(t, "json", train, c[1], test)
		theirs := cells(t, run(t, python, "testdata/score_export.py", exported, test))
		agree(t, c[1], ours, theirs)
		if len(theirs[0]) != len(ours[0]) {
			t.Errorf("%s: outputs %v", c[1], theirs[0])
		}
	}
}

func TestTheExportsHaveVectorsAndSeveralLabels(t *testing.T) {
	python := testenv.Need(t, "DESCENT_PYTHON", "a Python with onnxruntime")
	random, table := rand.New(rand.NewPCG(1, 3)), ""
	for i := range 200 {
		a, b, vector := random.NormFloat64(), 5+random.NormFloat64(), ""
		if i%9 > 0 {
			vector = fmt.Sprintf(`"[%.3f, %.3f]"`, a, b)
		}
		table += fmt.Sprintf("%s,%.3f,a%t b%t\n", vector, a-b, a > 0, b > 5)
	}
	data := testenv.File(t, "v,amount,tags\n"+table)
	for _, flags := range []string{"--target amount --ignore tags", "--target amount --ignore tags --kernel rbf"} {
		exported, ours := exportAndPredict(t, "json", data, flags, data)
		agree(t, flags, ours, cells(t, run(t, python, "testdata/score_export.py", exported, data)))
	}
	data = testenv.File(t, "v,amount,tags\n"+strings.ReplaceAll(table, "e b", "e|b"))
	for _, flags := range []string{"--target tags --labels |", "--target tags --labels | --loss logistic --threshold 0.3"} {
		exported, ours := exportAndPredict(t, "json", data, flags, data)
		agree(t, flags, ours, cells(t, run(t, python, "testdata/score_export.py", exported, data)))
	}
	data = testenv.File(t, table)
	exported, ours := exportAndPredict(t, "onnx", data, "--no-header --target 2 --ignore 3", data)
	agree(t, "onnx", ours, cells(t, run(t, python, "testdata/run_onnx.py", exported, data)))
}

// shopTable has no gaps unless it is of later rows. Those also have numbers out of range, and a new code and category.
func shopTable(rows int, later bool) string {
	random := rand.New(rand.NewPCG(uint64(rows), 2))
	table := "when,size,shop,area,y\n"
	for range rows {
		size, shop, area := 10*random.Float64(), 100+random.IntN(40), random.IntN(3)
		if later {
			size, shop, area = 4*size-15, shop+5, random.IntN(4)
		}
		when := time.Date(2024, 1, 1, random.IntN(24*60), 0, 0, 0, time.FixedZone("", 3600*random.IntN(3)))
		mean := 3 + math.Sqrt(math.Abs(size))*float64(1+area) + float64(shop%5+when.Hour()/12)
		row := []string{when.Format(time.RFC3339), fmt.Sprintf("%.2f", size), strconv.Itoa(shop), string(rune('a' + area))}
		for k := range row {
			if later && random.IntN(4) == 0 {
				row[k] = ""
			}
		}
		table += fmt.Sprintf("%s,%.3f\n", strings.Join(row, ","), mean*math.Exp(0.1*float64(1+2*area)*random.NormFloat64()))
	}
	return table
}

func TestTheExportsGoBeyondWhatTrainingSaw(t *testing.T) {
	python := testenv.Need(t, "DESCENT_PYTHON", "a Python with onnxruntime")
	train, test := testenv.File(t, shopTable(2000, false)), testenv.File(t, shopTable(200, true))
	for _, flags := range []string{"", "--expand all", "--expand pairs --no-intercept", "--cross size,area --expand curves --loss gamma"} {
		exported, ours := exportAndPredict(t, "json", train, flags, test)
		agree(t, flags, ours, cells(t, run(t, python, "testdata/score_export.py", exported, test)))
	}
	headless := func(table string) string { return testenv.File(t, table[strings.Index(table, "\n")+1:]) }
	for _, flags := range []string{"--target 5 --ignore 1", "--target 5 --ignore 1 --expand all"} {
		test := headless(shopTable(200, true))
		exported, ours := exportAndPredict(t, "onnx", headless(shopTable(2000, false)), flags, test)
		agree(t, flags, ours, cells(t, run(t, python, "testdata/run_onnx.py", exported, test)))
	}

	model, exported := filepath.Join(t.TempDir(), "m"), filepath.Join(t.TempDir(), "json")
	for _, flags := range []string{"", "--penalty l1 --loss gamma"} {
		run(t, "descent", append([]string{"tune", train, "-o", model}, strings.Fields(flags)...)...)
		run(t, "descent", "export", model, "--to", "json", "-o", exported)
		ours := cells(t, run(t, "descent", "predict", model, test, "--interval", "0.8"))[1:]
		agree(t, "intervals", ours, cells(t, run(t, python, "testdata/score_export.py", exported, test, "0.8")))
	}
}

func TestTheExportsHaveOffsetsAndMonotoneCurves(t *testing.T) {
	python := testenv.Need(t, "DESCENT_PYTHON", "a Python with onnxruntime")
	table := policyTable(300)
	_, body, _ := strings.Cut(table, "\n")
	for _, flags := range []string{
		"--target 12 --ignore 8,9,10,11,13 --loss tweedie --exposure 6 --offset 7 --decreasing 1 --expand curves,pairs",
		"--target 9 --ignore 8,10,11,12,13 --offset 7 --increasing 2 --expand curves",
	} {
		data, headless := testenv.File(t, table), testenv.File(t, body)
		exported, ours := exportAndPredict(t, "json", data, flags, data)
		agree(t, flags, ours, cells(t, run(t, python, "testdata/score_export.py", exported, data)))
		exported, ours = exportAndPredict(t, "onnx", headless, flags, headless)
		agree(t, flags, ours, cells(t, run(t, python, "testdata/run_onnx.py", exported, headless)))
	}
}

// A reason is a whole column or pair, and the reasons add up to the score less a constant.
func TestAnExpandedModelIsExplainedByColumnsAndPairs(t *testing.T) {
	const header = "age,income,day,region,review,amount,large,kind"
	data, model := testenv.File(t, mixedTable(header, 300, false)), filepath.Join(t.TempDir(), "m")
	run(t, "descent", "train", data, "-o", model, "--target", "amount", "--ignore", "large,kind", "--expand", "all")
	part := `(age|income|day|region|day \((weekday|month)\))`
	readable := regexp.MustCompile(`^(|` + part + `(\*` + part + `)?|region=.*|day=\(missing\)|review:[a-z' ]+|review \(characters\))$`)
	var rests []float64
	for _, row := range cells(t, run(t, "descent", "predict", model, testenv.File(t, mixedTable(header, 50, true)), "--explain", "60"))[1:] {
		rest, _ := strconv.ParseFloat(row[0], 64)
		for reason := range slices.Chunk(row[1:], 2) {
			if !readable.MatchString(reason[0]) {
				t.Fatalf("a reason is %q", reason[0])
			}
			amount, _ := strconv.ParseFloat(reason[1], 64)
			rest -= amount
		}
		rests = append(rests, rest)
	}
	if spread := slices.Max(rests) - slices.Min(rests); spread > 1e-9 {
		t.Errorf("what the reasons leave of the predictions varies by %v", spread)
	}
}
