// Package webhook tells partners about order events.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
)

// Sender posts events. Its Client must have a timeout.
type Sender struct {
	Client *http.Client
	Secret []byte
}

func (s *Sender) sign(payload []byte) string {
	mac := hmac.New(sha256.New, s.Secret)
	mac.Write(payload)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// Send posts one JSON payload, and fails unless the partner accepts it.
func (s *Sender) Send(ctx context.Context, url string, payload []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))
	if err != nil {
		return fmt.Errorf("build request: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Larder-Signature", s.sign(payload))

	resp, err := s.Client.Do(req)
	if err != nil {
		return fmt.Errorf("post event to %s: %v", req.URL.Host, err)
	}
	if resp.StatusCode/100 != 2 {
		detail, _ := io.ReadAll(io.LimitReader(resp.Body, 512))
		return fmt.Errorf("partner answered %s: %q", resp.Status, detail)
	}
	defer resp.Body.Close()
	// Drain the body so that the connection can be reused.
	_, _ = io.Copy(io.Discard, resp.Body)
	return nil
}
