// Package webhook tells partners about order events.
package webhook

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
)

// Sender posts events. Its Client must have a timeout.
type Sender struct {
	Client *http.Client
}

// Send posts one JSON payload, and fails unless the partner accepts it.
func (s *Sender) Send(ctx context.Context, url string, payload []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))
	if err != nil {
		return fmt.Errorf("build request: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")

	resp, err := s.Client.Do(req)
	if err != nil {
		return fmt.Errorf("post event: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("partner answered %s", resp.Status)
	}
	return nil
}
