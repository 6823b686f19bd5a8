package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"strings"

	"example.com/larder/edge/webhook"
)

// partner answers 500 without touching the network, and notes whether its body was closed.
type partner struct {
	io.Reader
	closed bool
}

func (p *partner) Close() error { p.closed = true; return nil }

func (p *partner) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: 500, Body: p}, nil
}

func main() {
	p := &partner{Reader: strings.NewReader("try later")}
	sender := webhook.Sender{Client: &http.Client{Transport: p}}
	_ = sender.Send(context.Background(), "https://partner.invalid", []byte("{}"))
	if !p.closed {
		log.Fatal("reproduced: the response body was left open")
	}
}
