package main

import (
	"io"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/cavity/cavity/bp"
	"github.com/cavity/cavity/graph"
	"github.com/cavity/cavity/graph/graphio"
	"github.com/cavity/cavity/sbm"
)

// A publicNetwork has as many groups as labels. If those do not follow its edges, a partition is
// judged by its likelihood instead.
type publicNetwork struct {
	graph, labels, attribute string
	byLikelihood             bool
}

var publicNetworks = []publicNetwork{
	{graph: "polbooks/polbooks.gml", attribute: "value"},
	{graph: "football/football.gml", attribute: "value"},
	{graph: "adjnoun/adjnoun.gml", attribute: "value"},
	{graph: "polblogs/polblogs.gml", attribute: "value"},
	{"facebook-pages/facebook_edges.csv", "facebook-pages/facebook_target.csv", "page_type", true},
}

// networks fits the largest components of the public networks in the folder that NETWORKS names.
func (b *bench) networks() {
	folder := os.Getenv("NETWORKS")
	if folder == "" {
		log.Print("NETWORKS names no folder, so the public networks are left out")
		return
	}
	for _, public := range publicNetworks {
		options := graphio.Options{LabelAttr: public.attribute, LargestComponent: true}
		if public.labels != "" {
			options.Labels = filepath.Join(folder, public.labels)
		}
		b.fitNetwork(public, must(graphio.ReadFile(filepath.Join(folder, public.graph), options)))
	}
}

// fitNetwork compares one `cavity fit` with graph-tool's best of five runs, and with the time of one.
func (b *bench) fitNetwork(public publicNetwork, network *graphio.Network) {
	g, q, name := network.Graph, len(network.Labels.Classes), filepath.Dir(public.graph)
	edges, groups := b.path("graph.txt"), b.path("groups.csv")
	writeFile(edges, func(w io.Writer) error { return graphio.WriteEdgeList(w, g, ' ') })
	judge := func() (nmi, likelihood float64) {
		found := must(graphio.ReadFile(edges, graphio.Options{Labels: groups})).Labels.Groups(q)
		return bp.Score(certain(found, q), network.Labels.Class).NMI, correctedLikelihood(g, found, q)
	}

	ours := median(5, func(int) float64 { return b.solve(nil, "fit", edges, "--q", q, "-o", groups).seconds })
	nmi, likelihood := judge()
	theirs := b.pythonSeconds("blocks", edges, q, groups)
	speed, nmiGap, likelihoodGap := noGoal, atLeast(-0.02), noGoal
	if g.Nodes() > 1000 {
		speed = atLeast(10)
	}
	if public.byLikelihood {
		nmiGap, likelihoodGap = noGoal, atLeast(0)
	}
	compare("`fit`, "+name, ours, "s", "graph-tool", theirs, speed)
	report("— its NMI", nmi, "", noGoal)
	if b.python != "" {
		theirNMI, theirLikelihood := judge()
		report("— that less graph-tool's "+round(theirNMI), nmi-theirNMI, "", nmiGap)
		report("— its degree-corrected log-likelihood less graph-tool's "+round(theirLikelihood), likelihood-theirLikelihood, "", likelihoodGap)
	}
}

// certain returns a result that has no doubt of any node's group.
func certain(groups []int32, q int) *bp.Result {
	r := &bp.Result{Model: sbm.Model{N: len(groups), Sizes: make([]float64, q)}, Marginals: make([]float32, len(groups)*q)}
	for node, group := range groups {
		r.Marginal(node)[group] = 1
	}
	return r
}

// correctedLikelihood is ½ Σ_ab e_ab ln(e_ab / e_a e_b), where e counts the ends of edges: the part of
// the degree-corrected log-likelihood that depends on the partition (Karrer and Newman).
func correctedLikelihood(g *graph.Graph, groups []int32, q int) (likelihood float64) {
	between, ends := map[[2]int32]float64{}, make([]float64, q)
	for u, v := range g.All() {
		for _, pair := range [][2]int32{{groups[u], groups[v]}, {groups[v], groups[u]}} {
			between[pair]++
			ends[pair[0]]++
		}
	}
	for pair, count := range between {
		likelihood += count * math.Log(count/(ends[pair[0]]*ends[pair[1]])) / 2
	}
	return likelihood
}
