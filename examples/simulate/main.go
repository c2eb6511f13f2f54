// Command simulate writes the made-up tables of the manual into the present folder.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

func main() {
	for name, table := range map[string][]byte{"hires.csv": hires()} {
		if err := os.WriteFile(name, table, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func bump(x, centre, width float64) float64 { return math.Exp(-math.Pow((x-centre)/width, 2)) }

// hires has a row for each hour. Weekdays have two rush hours and weekends a busy afternoon.
// People ride most at 22 °C, and less in the rain.
func hires() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	table := []byte("time,temperature,wind,sky,hires\n")
	start := time.Date(2025, 5, 1, 0, 0, 0, 0, time.UTC)
	for passed := range 120 * 24 {
		when := start.Add(time.Duration(passed) * time.Hour)
		hour := float64(when.Hour())
		riders := 10 + 160*bump(hour, 8, 1.3) + 180*bump(hour, 17.5, 1.8) + 50*bump(hour, 13, 4)
		if day := when.Weekday(); day == time.Saturday || day == time.Sunday {
			riders = 10 + 150*bump(hour, 14, 4)
		}
		temperature, wind := 17+6*bump(hour, 15, 5)+6*random.NormFloat64(), 30*random.Float64()
		sky := []string{"clear", "clear", "cloud", "rain"}[random.IntN(4)]
		riders *= (0.4 + 0.8*bump(temperature, 22, 9)) * (1 - wind/150)
		if sky == "rain" {
			riders /= 2
		}
		count := distuv.Poisson{Lambda: riders, Src: random}.Rand()
		table = fmt.Appendf(table, "%s,%.1f,%.0f,%s,%.0f\n", when.Format("2006-01-02 15:04"), temperature, wind, sky, count)
	}
	return table
}
