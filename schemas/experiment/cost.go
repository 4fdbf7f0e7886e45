package experiment

import "cmp"

// RunSeconds guesses the time of one run. It is used to compare jobs, and may be off tenfold.
func RunSeconds(p Point, s Setting) float64 {
	const typicalSweeps, sweepsToLearn, secondsPerEntry, overhead = 50, 2000, 1e-9, 2e-4
	sweeps := cmp.Or(s.Steps, typicalSweeps)
	if s.Init == Learned {
		sweeps = sweepsToLearn
	}
	return overhead + float64(p.N+2*p.Edges())*float64(p.Q)*float64(sweeps)*secondsPerEntry
}

// GraphSeconds guesses the mean time of all the runs on one graph.
func (e *Experiment) GraphSeconds(points []Point) float64 {
	var total float64
	for _, s := range e.Settings() {
		for _, p := range points {
			total += float64(e.Restarts(s)) * RunSeconds(p, s)
		}
	}
	return total / float64(len(points))
}

// RoundBytes estimates the disk that the runs on one graph of each point take.
func (e *Experiment) RoundBytes(points []Point) float64 {
	const bytesPerRun = 1000
	withMarginals := map[Marginals]int{AllMarginals: e.RunsPerGraph(), BestMarginals: len(e.Settings())}[e.Marginals]
	total := float64(len(points) * e.RunsPerGraph() * bytesPerRun)
	for _, p := range points {
		total += float64(withMarginals) * float64(p.N) * float64(4*p.Q+1)
	}
	return total
}
