// Service builds tracks for HTTP clients on this machine. All requests share one device.
//
//	go run ./examples/service -device auto -port 8080
//
// POST an event to /tracks as an Arrow IPC stream, and the tracks come back as one. codec.go
// describes the two. There is no authentication, so it listens on loopback only.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/trackgraph/trackgraph/gocore/device"
)

func main() {
	deviceName := flag.String("device", "auto", "auto, cpu, cuda or cuda:N")
	port := flag.Int("port", 8080, "the port on 127.0.0.1, or 0 for any free one")
	var l limits
	flag.Int64Var(&l.bytes, "max-bytes", 64<<20, "the size of the largest event")
	flag.IntVar(&l.requests, "max-requests", 16, "the requests that are served at once, while the others wait")
	flag.DurationVar(&l.time, "timeout", 30*time.Second, "the longest that a request may take")
	flag.Parse()
	if err := serve(*deviceName, *port, l); err != nil {
		log.Fatal(err)
	}
}

// serve runs until a signal comes, and then finishes the requests that have begun.
func serve(deviceName string, port int, l limits) error {
	if l.bytes <= 0 || l.requests <= 0 || l.time <= 0 {
		return errors.New("-max-bytes, -max-requests and -timeout must be positive")
	}
	dev, err := device.Open(deviceName)
	if err != nil {
		return err
	}
	defer dev.Close()

	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/tracks\n", listener.Addr())

	mux := http.NewServeMux()
	mux.Handle("POST /tracks", newHandler(dev, l))
	server := &http.Server{Handler: mux, ReadTimeout: l.time, WriteTimeout: 2 * l.time}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-signalled.Done():
		return server.Shutdown(context.Background())
	}
}
