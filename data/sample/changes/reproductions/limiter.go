package main

import (
	"log"
	"time"

	"example.com/larder/edge/ratelimit"
)

func main() {
	time.AfterFunc(time.Second, func() { log.Fatal("reproduced: Allow hangs after a refusal") })
	limiter, now := ratelimit.New(1, 1), time.Now()
	for i := 0; i < 3; i++ {
		limiter.Allow("key-1", now)
	}
}
