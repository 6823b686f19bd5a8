// Package ratelimit gives each API key a token bucket.
package ratelimit

import (
	"math"
	"sync"
	"time"
)

type bucket struct {
	tokens  float64
	updated time.Time
}

// Limiter is safe for concurrent use.
type Limiter struct {
	mu      sync.Mutex
	rate    float64 // tokens a second
	burst   float64
	buckets map[string]*bucket

	// OnReject, if set, is called for each refused request. It may call the Limiter.
	OnReject func(key string)
}

// New panics unless rate and burst are positive.
func New(rate, burst float64) *Limiter {
	if rate <= 0 || burst <= 0 {
		panic("ratelimit: rate and burst must be positive")
	}
	return &Limiter{rate: rate, burst: burst, buckets: map[string]*bucket{}}
}

// Allow reports whether key may make a request now and, if not, how long it should wait.
func (l *Limiter) Allow(key string, now time.Time) (bool, time.Duration) {
	l.mu.Lock()
	b, ok := l.buckets[key]
	if !ok {
		b = &bucket{tokens: l.burst, updated: now}
		l.buckets[key] = b
	}
	b.tokens = math.Min(l.burst, b.tokens+now.Sub(b.updated).Seconds()*l.rate)
	b.updated = now
	if b.tokens >= 1 {
		b.tokens--
		l.mu.Unlock()
		return true, 0
	}

	wait := time.Duration((1 - b.tokens) / l.rate * float64(time.Second))
	if l.OnReject == nil {
		return false, wait
	}
	l.mu.Unlock()
	l.OnReject(key)
	return false, wait
}
