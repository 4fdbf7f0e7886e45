package graphio

import (
	"math/bits"
	"slices"

	"github.com/cavity/cavity/graph"
)

// An edgeList gathers edges in parts, so that none is copied as the list grows.
type edgeList struct {
	parts [][]graph.Edge
	count int
	// alone holds the nodes that were named without an edge.
	alone []uint32
	// keys stands behind the edges' ends, if they are names rather than positions.
	keys nameKeys
	// directed and weighted count the edges that had a direction or a weight.
	directed, weighted int
}

func (l *edgeList) add(u, v uint32) error {
	last := len(l.parts) - 1
	if last < 0 || len(l.parts[last]) == cap(l.parts[last]) {
		if err := l.addPart(make([]graph.Edge, 0, min(l.count+64, 1<<16)), nil); err != nil {
			return err
		}
		last++
	}
	l.parts[last] = append(l.parts[last], graph.Edge{U: u, V: v})
	l.count++
	return nil
}

func (l *edgeList) addPart(edges []graph.Edge, alone []uint32) error {
	if len(edges) > 0 && len(edges) < cap(edges)/2 {
		edges = slices.Clone(edges)
	}
	l.parts, l.alone, l.count = append(l.parts, edges), append(l.alone, alone...), l.count+len(edges)
	return graph.CheckSize(max(len(l.alone), len(l.keys.texts)), l.count)
}

// replace passes both ends of every edge through a function.
func (l *edgeList) replace(with func(uint32) uint32) {
	for _, part := range l.parts {
		for i, e := range part {
			part[i] = graph.Edge{U: with(e.U), V: with(e.V)}
		}
	}
}

// network builds the graph from edges whose ends are positions in names.
func (l *edgeList) network(names Names) (*Network, error) {
	g, dropped, err := graph.New(names.Len(), l.parts...)
	if err != nil {
		return nil, err
	}
	return &Network{Graph: g, Names: names, Records: l.count, Dropped: Dropped{dropped, l.directed, l.weighted}}, nil
}

// sortNodes turns the edges' ends from keys into positions among the sorted names, and returns those.
func (l *edgeList) sortNodes() Names {
	numbers, position := l.sortNumbers()
	texts := slices.SortedFunc(slices.Values(l.keys.texts), compareNames)
	if len(texts) == 0 && (len(numbers) == 0 || int(numbers[len(numbers)-1]) == len(numbers)-1) {
		return Names{numbers: numbers}
	}
	textPosition := make([]uint32, len(texts))
	for i, name := range texts {
		textPosition[l.keys.byText[name]-textKey] = uint32(len(numbers) + i)
	}
	l.replace(func(key uint32) uint32 {
		if key >= textKey {
			return textPosition[key-textKey]
		}
		return position(key)
	})
	return Names{numbers, texts}
}

// sortNumbers returns the names that are numbers, in order, and a function that finds one there.
// It marks them in a bit set, unless they lie so far apart that a map is smaller.
func (l *edgeList) sortNumbers() (numbers []uint32, position func(uint32) uint32) {
	set := numberSet{limit: 4*(l.count+len(l.alone)) + 1<<12}
	for _, part := range l.parts {
		for _, e := range part {
			if words := set.words; int(e.U/64) < len(words) && int(e.V/64) < len(words) { // the usual case, without a call
				words[e.U/64] |= 1 << (e.U % 64)
				words[e.V/64] |= 1 << (e.V % 64)
			} else {
				set.add(e.U)
				set.add(e.V)
			}
		}
	}
	for _, key := range l.alone {
		set.add(key)
	}

	before := make([]uint32, len(set.words)+1)
	for i, word := range set.words {
		before[i+1] = before[i] + uint32(bits.OnesCount64(word))
	}
	near := int(before[len(set.words)])
	numbers = make([]uint32, 0, near+len(set.far))
	for i, word := range set.words {
		for ; word != 0; word &= word - 1 {
			numbers = append(numbers, uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	for number := range set.far {
		numbers = append(numbers, number)
	}
	slices.Sort(numbers[near:])
	for i, number := range numbers[near:] {
		set.far[number] = uint32(near + i)
	}
	return numbers, func(number uint32) uint32 {
		if i := int(number / 64); i < len(set.words) {
			return before[i] + uint32(bits.OnesCount64(set.words[i]&(1<<(number%64)-1)))
		}
		return set.far[number]
	}
}

// A numberSet keeps the numbers below 64·limit as bits, and the rest in a map.
type numberSet struct {
	words []uint64
	limit int
	far   map[uint32]uint32
}

func (s *numberSet) add(key uint32) {
	switch i := int(key / 64); {
	case key >= textKey:
	case i < s.limit:
		s.words = append(s.words, make([]uint64, max(i+1-len(s.words), 0))...)
		s.words[i] |= 1 << (key % 64)
	case s.far == nil:
		s.far = map[uint32]uint32{key: 0}
	default:
		s.far[key] = 0
	}
}
