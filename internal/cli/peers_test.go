package cli

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/internal/testkit/testenv"
)

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var messages bytes.Buffer
	c := exec.CommandContext(t.Context(), program, args...)
	c.Stderr = &messages
	out, err := c.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", program, args, err, out, &messages)
	}
	return out
}

func cells(t *testing.T, text []byte) [][]string {
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// exportAndPredict trains a model, and returns its export and our predictions.
func exportAndPredict(t *testing.T, format, train, flags, test string) (exported string, ours [][]string) {
	model, exported := filepath.Join(t.TempDir(), "m"), filepath.Join(t.TempDir(), "exported")
	run(t, "descent", append([]string{"train", train, "-o", model}, strings.Fields(flags)...)...)
	run(t, "descent", "export", model, "--to", format, "-o", exported)
	return exported, cells(t, run(t, "descent", "predict", model, test))[1:]
}

// agree compares each cell that the peer gives.
func agree(t *testing.T, flags string, ours, theirs [][]string) {
	t.Helper()
	if len(ours) != len(theirs) {
		t.Fatalf("%s: %d rows for %d", flags, len(theirs), len(ours))
	}
	for i, row := range theirs {
		for k, cell := range row {
			x, err := strconv.ParseFloat(cell, 64)
			want, _ := strconv.ParseFloat(ours[i][k], 64)
			if cell != ours[i][k] && (err != nil || !(math.Abs(x-want) <= 1e-5*max(1, math.Abs(want)))) {
				t.Fatalf("%s: row %d is %v, and ours %v", flags, i+1, row, ours[i])
			}
		}
	}
}

func TestLIBLINEARPredictsAsWeDo(t *testing.T) {
	peer := testenv.Need(t, "DESCENT_LIBLINEAR_PREDICT", "the program liblinear-predict")
	for _, files := range [][2]string{{"libsvm/a9a", "libsvm/a9a.t"}, {"libsvm/dna.scale", "libsvm/dna.scale.t"}} {
		train, test := testenv.Data(t, files[0]), testenv.Data(t, files[1])
		for _, flags := range []string{"", "--no-intercept --l1 1e-3", "--loss hinge", "--loss squared-hinge --calibrate", "--loss squared", "--loss huber --no-intercept"} {
			exported, ours := exportAndPredict(t, "liblinear", train, flags, test)
			run(t, peer, test, exported, exported+".out")
			theirs, _ := os.ReadFile(exported + ".out")
			agree(t, flags, ours, cells(t, theirs))
		}
	}
}

func TestLIBSVMPredictsAsWeDo(t *testing.T) {
	peer := testenv.Need(t, "DESCENT_SVM_PREDICT", "the program svm-predict")
	heart, dna, later := "../../examples/heart_scale", testenv.Data(t, "libsvm/dna.scale"), testenv.Data(t, "libsvm/dna.scale.t")
	for _, files := range [][2]string{{heart, heart}, {heart, later}, {dna, later}} {
		for _, flags := range []string{"--kernel rbf", "--kernel poly --coef0 1 --degree 2", "--kernel linear", "--kernel rbf --task regress"} {
			exported, ours := exportAndPredict(t, "libsvm", files[0], flags, files[1])
			run(t, peer, files[1], exported, exported+".out")
			out, _ := os.ReadFile(exported + ".out")
			theirs := cells(t, out)
			for i, row := range ours {
				// Three scores that each round to one vote are a tie, which LIBSVM gives to the first.
				if len(row) == 4 && !slices.ContainsFunc(row[1:], func(score string) bool { return score >= "1.5" }) {
					theirs[i] = nil
				}
			}
			agree(t, flags, ours, theirs)
		}
	}
}

func TestONNXRuntimePredictsAsWeDo(t *testing.T) {
	python := testenv.Need(t, "DESCENT_PYTHON", "a Python with onnxruntime")
	adult, dna := testenv.Data(t, "tables/adult"), testenv.Data(t, "libsvm/dna.scale")
	gaps := testenv.File(t, "1000000.5,u,1\n,v,4\n1000002,,2\n1000001.25,u,0\n1000003,v,9\n")
	for _, c := range [][3]string{
		{adult + ".data", "--target 15", adult + ".test"},
		{adult + ".data", "--target 15 --loss hinge --no-intercept", adult + ".test"},
		{adult + ".data", "--target 15 --expand all --threshold 0.3", adult + ".test"},
		{adult + ".data", "--target 9 --ignore 14 --expand pairs --loss hinge --tol 0.1", adult + ".data"},
		{gaps, "--target 3 --no-header --loss squared --expand all", gaps},
		{dna, "", dna + ".t"},
		{dna, "--l1 0.02", dna + ".t"},
		{dna, "--loss hinge --calibrate", dna + ".t"},
		{gaps, "--target 3 --no-header --loss poisson", gaps},
	} {
		exported, ours := exportAndPredict(t, "onnx", c[0], c[1], c[2])
		theirs := cells(t, run(t, python, "testdata/run_onnx.py", exported, c[2]))
		if agree(t, c[1], ours, theirs); len(theirs[0]) != len(ours[0]) {
			t.Errorf("%s: outputs %v", c[1], theirs[0])
		}
	}
}

func TestAReportInABrowser(t *testing.T) {
	browser := testenv.Need(t, "DESCENT_CHROMIUM", "the program chromium")
	rows := "<img src=x onerror=alert(1)>,</td><script>,label\n"
	for i := range 60 {
		rows += fmt.Sprintf("%d,<i>%d,</svg><b>%d\n", i%9+i%3, i%4, i%3)
	}
	data, folder := testenv.File(t, rows), t.TempDir()
	model, page := filepath.Join(folder, "<u>m"), filepath.Join(folder, "report.html")
	run(t, "descent", "tune", data, "-o", model, "--expand", "all")
	run(t, "descent", "report", model, data, "-o", page)
	args := strings.Fields("--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	profile, _ := os.MkdirTemp("", "profile") //nolint:usetesting // the browser's helpers may write to it after it exits
	defer os.RemoveAll(profile)               //nolint:errcheck // for the same reason
	dom := string(run(t, browser, append(args, "--user-data-dir="+profile, "file://"+page)...))
	if found := regexp.MustCompile(`<(img|script|b|u|link|iframe)\b[^>]*>|<i>|<[^<>]* (src|href)=|url\(|NaN|ZgotmplZ`).FindString(dom); found != "" {
		t.Errorf("the page has %s", found)
	}
	for _, want := range []string{
		"Convergence", "Tuning", "ROC", "Precision and recall", "Calibration", "Confusion matrix",
		"&lt;img src=x onerror=alert(1)&gt;", "&lt;i&gt;0", "&lt;/svg&gt;&lt;b&gt;2", "Importance",
		"&lt;img src=x onerror=alert(1)&gt; × &lt;/td&gt;&lt;script&gt;",
	} {
		if !strings.Contains(dom, ">"+want+"<") {
			t.Errorf("the page lacks %s", want)
		}
	}
}
