package lab

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/url"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Systems hand out ports from 32768 up, so a port in this range is not taken by chance while nothing listens on it.
const firstPort, portCount = 21000, 9000

// FreeAddress gives a loopback address that nothing listens on, and that is this test's until it ends.
func FreeAddress(t T) string {
	t.Helper()
	address, release, err := reserveAddress()
	Must(t, err)
	t.Cleanup(release)
	return address
}

// reserveAddress holds the UDP port of the same number, as a lock between the processes that use the lab.
func reserveAddress() (address string, release func(), err error) {
	var network net.ListenConfig
	for _, offset := range rand.Perm(portCount) {
		address = net.JoinHostPort("127.0.0.1", strconv.Itoa(firstPort+offset))
		lock, err := network.ListenPacket(context.Background(), "udp", address)
		if err != nil {
			continue
		}
		if trial, err := network.Listen(context.Background(), "tcp", address); err == nil && trial.Close() == nil {
			return address, func() { _ = lock.Close() }, nil
		}
		_ = lock.Close()
	}
	return "", nil, errors.New("the lab finds no free port on 127.0.0.1")
}

// configurePorts replaces envtest's choice, which any other listener may be given before the server starts or resumes.
func (s *Server) configurePorts(etcd *envtest.Etcd, server *envtest.APIServer) (err error) {
	var clients, peers, api string
	for _, address := range []*string{&clients, &peers, &api} {
		var release func()
		if *address, release, err = reserveAddress(); err != nil {
			return err
		}
		s.closers = append(s.closers, release)
	}
	etcd.URL = &url.URL{Scheme: "http", Host: clients}
	etcd.Configure().Set("listen-peer-urls", "http://"+peers)
	server.Address, server.Port, err = net.SplitHostPort(api)
	return err
}
