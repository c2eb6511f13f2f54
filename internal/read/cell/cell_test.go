package cell

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	for cell, want := range map[string]string{
		"12": "{12 12}", "-0.5": "{-0.5 NaN}", "+3.": "{3 NaN}", ".5": "{0.5 NaN}", "1e3": "{1000 1000}", "1,5E-1": "{NaN 0.15}",
		"1.234": "{1.234 1234}", "1,234": "{1234 1.234}", "0,123": "{NaN 0.123}", "1234.567": "{1234.567 NaN}",
		"1,234.5": "{1234.5 NaN}", "1.234,5": "{NaN 1234.5}", "1,234,567": "{1.234567e+06 NaN}", "12,34,567": "{1.234567e+06 NaN}",
		"1 234": "{1234 1234}", "1\u202f234,5": "{NaN 1234.5}", "1’234.5": "{1234.5 NaN}", "１２": "{12 12}",
		"−7": "{-7 -7}", "(7)": "{-7 -7}", "7-": "{-7 -7}", "-$7": "{-7 -7}", "7 €": "{7 7}", "50%": "{0.5 0.5}",
	} {
		if got := fmt.Sprint(Number([]byte(cell))); got != want {
			t.Errorf("%q: got %s, want %s", cell, got, want)
		}
	}
	for _, cell := range []string{"", "-", ".", "$", "()", "12,5O", "1,2,3", "12 34", "1.2.3", "inf", "0x10", "1_000", "1e999", "1e", "5-6", "192.168.10.1"} {
		if r := Number([]byte(cell)); r.Valid() {
			t.Errorf("%q reads as %v", cell, r)
		}
	}
}

func TestDates(t *testing.T) {
	days := func(moment time.Time) float64 { return float64(moment.Unix()) / 86400 }
	day, evening := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), time.Date(2024, 1, 31, 18, 30, 0, 0, time.UTC)
	for moment, cells := range map[time.Time][]string{
		day: {"2024-01-31", "2024/1/31", "31.01.2024", "31.01.24", "31/1/24", "1/31/2024", "31 Jan 2024", "31-JAN-24", "Wed, January 31st, 2024", "31Jan2024"},
		evening: {
			"2024-01-31T18:30:00Z", "2024-01-31 18:30", "1/31/2024 6:30 PM", "2024-01-31T20:00:00.000+01:30", "2024-01-31 13:30:00-05", "31 January 2024 18:30 UTC",
		},
	} {
		for _, cell := range cells {
			if got := Date([]byte(cell)).Either(); !(math.Abs(got-days(moment)) < 1e-9) {
				t.Errorf("%q: got %v, want %v", cell, got, days(moment))
			}
		}
	}
	if got := Date([]byte("01/02/2024")); got != (Readings{days(day) - 29, days(day) + 1}) {
		t.Errorf("an ambiguous date reads as %v", got)
	}
	for _, cell := range []string{"2023-02-29", "13/13/2024", "1.2.10", "10 11 12", "555-123-4567", "2024-01-31 noon", "2024-00-10", "May the 4th"} {
		if r := Date([]byte(cell)); r.Valid() {
			t.Errorf("%q reads as %v", cell, r)
		}
	}
}

func TestFold(t *testing.T) {
	for name, want := range map[string]string{
		"New  York.": "new york", "ＹＥＳ": "yes", "Cafe\u0301": "café", "STRAßE": "strasse", "007": "7", "00": "0", "1.0": "1", "1.50": "1.5", "10": "10", ".": ".",
	} {
		if got := string(Fold(nil, []byte(name))); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func split(text string) (words []string) {
	var w Words
	w.Split([]byte(text))
	for k := range w.Len() {
		words = append(words, string(w.At(k)))
	}
	return words
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"Don't 'stop', DON’T!": "don't|stop|don't", "a—b\u00a0c3": "a|b|c3", "Привет, МИР": "привет|мир",
		"很好ok😀": "很|好|ok|😀", "नमस्ते दुनिया": "नमस्ते|दुनिया", "Cafe\u0301 ﬁn": "café|fin", "''": "",
	} {
		if got := strings.Join(split(text), "|"); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"1,234.5", "-1e-3", "Wed 31 Jan 2024 6:30:01.5 pm +0100", "(€ 5)", "很好 don’t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := Trim([]byte(text))
		Date(b)
		Fold(nil, b)
		CountWords(b)
		split(text)
		got := Number(b)
		want, err := strconv.ParseFloat(string(b), 64)
		if err == nil && len(b) < 400 && !strings.ContainsAny(string(b), "xX_nN") && got.First != want {
			t.Errorf("%q: got %v, want %v", b, got, want)
		}
	})
}
