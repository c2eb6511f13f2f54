package cli

import (
	"fmt"
	"math/rand/v2"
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
