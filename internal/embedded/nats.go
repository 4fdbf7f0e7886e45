package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func (s site) serveNATS(ctx context.Context, endpoint Endpoint, ready func()) error {
	broker, err := server.NewServer(&server.Options{
		Host:      loopback,
		Port:      portOf(endpoint.Address),
		Username:  Writer,
		Password:  endpoint.Passwords[Writer],
		JetStream: true,
		StoreDir:  s.store(),
		// The streams bound themselves. The default, a share of the disk that is free at start-up,
		// would refuse to reopen them once the disk has filled.
		JetStreamMaxStore:  1 << 50,
		JetStreamMaxMemory: 1 << 30,
		// The most that NATS recommends. A graph that fits one message is spared its chunks.
		MaxPayload: 8 << 20,
		NoSigs:     true,
	})
	if err != nil {
		return err
	}
	log := natsLog{fatal: make(chan error, 1)}
	broker.SetLogger(log, false, false)
	broker.Start()
	select {
	case err := <-log.fatal:
		return err
	default:
	}
	if !broker.ReadyForConnections(stopTimeout) {
		return errors.New("it does not accept connections")
	}
	ready()
	defer broker.Shutdown()
	// After one failed write, as on a full disk, a stream takes no more until the server restarts,
	// which the commands see to. A stream that is being created can also look unwell, for a moment.
	for unwell := 0; ; {
		select {
		case err := <-log.fatal:
			return err
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
		if health := broker.Healthz(nil); health.Error == "" {
			unwell = 0
		} else if unwell++; unwell == 3 {
			return errors.New(health.Error)
		}
	}
}

// natsLog prints warnings and errors, and passes on the cause of a failure.
type natsLog struct{ fatal chan error }

func (natsLog) Tracef(string, ...any)  {}
func (natsLog) Debugf(string, ...any)  {}
func (natsLog) Noticef(string, ...any) {}

func (natsLog) Warnf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

func (l natsLog) Errorf(format string, args ...any) { l.Warnf(format, args...) }

func (l natsLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
