package dashboard

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/cavity/cavity/internal/store"
	"github.com/cavity/cavity/internal/testenv"
)

// slowMeans holds back queries of the points view while its gate is locked.
type slowMeans struct {
	driver.Conn
	gate *sync.RWMutex
}

func (c slowMeans) Select(ctx context.Context, rows any, query string, args ...any) error {
	if strings.Contains(query, "FROM points") {
		c.gate.RLock()
		defer c.gate.RUnlock()
	}
	return c.Conn.Select(ctx, rows, query, args...)
}

func TestSlowMeansDoNotHoldUpAPage(t *testing.T) {
	t.Parallel()
	f, gate := newFixture(t), new(sync.RWMutex)
	s := &Server{db: store.New(slowMeans{f.db.Conn(), gate}), lifetime: t.Context()}
	d := f.submit(awkwardExperiment)
	graphs := func() (count uint32, stale bool) {
		data, stale, err := s.load(t.Context(), must(f.db.Status(t.Context(), d.Name)))
		f.check(err)
		return data.Rows[0].Graphs, stale
	}
	f.invent(d, 0, 1)
	graphs()

	gate.Lock()
	f.invent(d, 1, 2)
	testenv.Eventually(t, "the last means stand in", func() bool { count, stale := graphs(); return count == 1 && stale })
	gate.Unlock()
	testenv.Eventually(t, "the new means show", func() bool { count, _ := graphs(); return count == 2 })

	f.submit(awkwardExperiment + "seed: 7")
	if count, _ := graphs(); count != 0 {
		t.Errorf("after a new submission, %d graphs of the old one show", count)
	}
}
