package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/internal/outbox"
	"github.com/planapply/planapply/internal/safetext"
)

// maxResponse is how much of a reply is read, and dropped, to reuse its connection.
const maxResponse = 16 << 10

type sender struct {
	Options
	endpoint  *url.URL
	keys      [][]byte
	filtering sync.Mutex // Deliveries overlap, and a Filter need not be safe for that.
}

func (s *sender) deliver(ctx context.Context, e approval.Event) error {
	if !s.wants(e) {
		return nil
	}
	message := newMessage(e, s.ReviewURL)
	var payload any = message
	if s.Slack {
		payload = forSlack(message)
	}
	body, err := json.Marshal(payload)
	if err == nil {
		err = s.post(ctx, e.ID, safetext.JSON(body))
	}
	if err != nil && s.Name != "" {
		return fmt.Errorf("webhook %q: %w", s.Name, err)
	} else if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	return nil
}

func (s *sender) wants(e approval.Event) bool {
	s.filtering.Lock()
	defer s.filtering.Unlock()
	return s.Filter == nil || s.Filter(e)
}

// post uses the transport alone: a client would follow redirects, and quote
// the URL in its errors.
func (s *sender) post(ctx context.Context, id string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "planapply-webhook")
	if user := s.endpoint.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if len(s.keys) > 0 {
		// Receivers compare this with their own clock, so it is never the gate's.
		timestamp := strconv.FormatInt(time.Now().Unix(), 10)
		req.Header.Set("Webhook-Id", id)
		req.Header.Set("Webhook-Timestamp", timestamp)
		req.Header.Set("Webhook-Signature", sign(s.keys, id, timestamp, body))
	}
	resp, err := s.Transport.RoundTrip(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, maxResponse) // The status alone decides.
	return failureOf(resp)
}

// failureOf reads a status as Standard Webhooks asks. It returns nil for a success.
func failureOf(resp *http.Response) error {
	failure := fmt.Errorf("the endpoint answered %d", resp.StatusCode)
	switch {
	case resp.StatusCode/100 == 2:
		return nil
	case resp.StatusCode/100 == 3:
		return fmt.Errorf("%w, and redirects are not followed", failure)
	case resp.StatusCode == http.StatusGone:
		return fmt.Errorf("%w, so %w", failure, outbox.ErrGone)
	}
	if wait := retryAfter(resp.Header.Get("Retry-After")); wait > 0 {
		return &outbox.SlowDown{Cause: failure, For: wait}
	}
	switch resp.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusGatewayTimeout:
		return &outbox.SlowDown{Cause: failure, For: 5 * time.Second}
	}
	return failure
}

// retryAfter reads the header of that name, which holds seconds or a date. It
// returns at most a day, and no more than 0 for anything else.
func retryAfter(header string) time.Duration {
	const longest = 24 * time.Hour
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), longest)
	}
	return 0
}

// withoutURL names the kind of a failure and drops its text, which can quote
// the URL or an endpoint's echo of it.
func withoutURL(err error) error {
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return errors.New("the endpoint did not answer in time")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the endpoint's host name did not resolve")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the endpoint's certificate is not trusted")
	}
	if e, ok := errors.AsType[*os.SyscallError](err); ok {
		return fmt.Errorf("the connection failed: %w", e)
	}
	return fmt.Errorf("the endpoint gave no HTTP answer (%T)", err)
}
