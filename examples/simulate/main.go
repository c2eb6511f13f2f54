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
	for name, table := range map[string][]byte{"hires.csv": hires(), "policies.csv": policies()} {
		if err := os.WriteFile(name, table, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func bump(x, centre, width float64) float64 {
	z := (x - centre) / width
	return math.Exp(-z * z)
}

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

// policies has a row for each motor policy. Young drivers, powerful cars and the city claim more
// often, and a claim costs more with the car's power. The colour does nothing.
func policies() []byte {
	random := rand.New(rand.NewPCG(2, 2))
	table := []byte("age,power,area,colour,years,claims,cost\n")
	for range 5000 {
		age, power := 18+random.IntN(62), 50+5*random.IntN(30)
		area := []string{"town", "town", "town", "city", "city", "country"}[random.IntN(6)]
		colour := []string{"grey", "grey", "red", "blue"}[random.IntN(4)]
		years := min(1, math.Ceil(160*random.Float64())/100)
		rate := (0.2 + 0.5*math.Exp(-float64(age-18)/8)) * math.Exp(0.004*float64(power-100))
		rate *= map[string]float64{"town": 1, "city": 1.5, "country": 0.7}[area]
		claims, cost := distuv.Poisson{Lambda: rate * years, Src: random}.Rand(), 0.0
		if claims > 0 {
			const shape = 2
			cost = distuv.Gamma{Alpha: shape * claims, Beta: shape / (1500 * math.Exp(0.005*float64(power-100))), Src: random}.Rand()
		}
		table = fmt.Appendf(table, "%d,%d,%s,%s,%g,%.0f,%.0f\n", age, power, area, colour, years, claims, cost)
	}
	return table
}
