// Package idempotency charges a shopper at most once for each idempotency key,
// on the tables that [reconcile/ledger.CreateSchema] makes.
//
// The key and a pending payment are committed before the bank hears of it, so
// whatever happens next, the nightly job finds the reference and ends both.
package idempotency

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgxpool"

	"reconcile/reconcile"
)

const (
	maxKeyLength    = 64
	maxReasonLength = 200
	minSecretLength = 16
	// maxBankTimeout bounds one call and all the retries, so that nothing is sent
	// after the hour in which the job leaves a payment alone.
	maxBankTimeout = 10 * time.Minute
)

// Config sets up a [Service]. Only Secret is required.
type Config struct {
	// Secret keys the request fingerprints, from which a card number could
	// otherwise be guessed. It has at least 16 bytes, and all instances share it.
	Secret []byte

	Tries        int           // at the bank, for one request; default 4
	BankTimeout  time.Duration // for one call; default 10 seconds, at most 10 minutes
	Backoff      time.Duration // before the second try, doubling after it; default 200 ms
	MaxBodyBytes int64         // for the middleware; default 1 MiB

	// NewReference returns a reference that no payment has had. The default is
	// 26 capital letters and digits; set it for a rail that takes fewer.
	NewReference func() string
	// KeyZone is the zone of idempotency_keys.created_at, which has none of its
	// own. It must agree with the job's ledger.timezone. The default is UTC.
	KeyZone *time.Location
	Now     func() time.Time // default [time.Now]
	Logger  *slog.Logger     // for faults that the middleware hides from shoppers; default [slog.Default]
}

// Service charges shoppers. It is safe for concurrent use, and any number of
// processes may share its tables.
type Service struct {
	pool   *pgxpool.Pool
	config Config
}

// New returns a service on the pool, which stays the caller's to close.
func New(pool *pgxpool.Pool, config Config) (*Service, error) {
	switch {
	case len(config.Secret) < minSecretLength:
		return nil, fmt.Errorf("idempotency: Config.Secret needs at least %d random bytes", minSecretLength)
	case config.Tries < 0 || config.Backoff < 0 || config.MaxBodyBytes < 0:
		return nil, errors.New("idempotency: Config.Tries, Backoff and MaxBodyBytes cannot be negative")
	case config.BankTimeout < 0 || config.BankTimeout > maxBankTimeout:
		return nil, fmt.Errorf("idempotency: Config.BankTimeout must be from 0 to %s", maxBankTimeout)
	}
	config.Tries = cmp.Or(config.Tries, 4)
	config.BankTimeout = cmp.Or(config.BankTimeout, 10*time.Second)
	config.Backoff = cmp.Or(config.Backoff, 200*time.Millisecond)
	config.MaxBodyBytes = cmp.Or(config.MaxBodyBytes, 1<<20)
	config.KeyZone = cmp.Or(config.KeyZone, time.UTC)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if config.NewReference == nil {
		config.NewReference = newReference
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Service{pool, config}, nil
}

// Purchase is what a shopper is asked to pay.
type Purchase struct {
	Amount  reconcile.Money
	OrderID string // optional; lets the job find an order that was paid under two keys
	Rail    string // as named in the job's config; optional if there is one rail
}

// Request is one wish to pay, however often it arrives.
type Request struct {
	ClientID int64
	Key      string // 1 to 64 printable ASCII characters, unique for the client
	Purchase
	// Details is whatever else a retry must repeat, such as the card. It goes into
	// the fingerprint and nowhere else.
	Details []byte
}

// Charge takes the payment, or returns the stored result of the request that
// first used the key. A decline is a result, not an error.
//
// Once the key is recorded, the charge goes on even if ctx ends: a shopper who
// hangs up should not leave a payment in doubt.
func (s *Service) Charge(ctx context.Context, request Request, bank Bank) (Result, error) {
	fingerprint := s.fingerprint([]byte(request.Amount.String()), []byte(request.OrderID), []byte(request.Rail), request.Details)
	return s.charge(ctx, claim{request.ClientID, request.Key, fingerprint}, request.Purchase, bank)
}

// claim is a request's bid for a key.
type claim struct {
	clientID    int64
	key         string
	fingerprint string
}

func (s *Service) charge(ctx context.Context, c claim, purchase Purchase, bank Bank) (Result, error) {
	if err := cmp.Or(checkKey(c.key), purchase.check()); err != nil {
		return Result{}, err
	}
	payment := Payment{purchase, s.config.NewReference()}
	if err := cmp.Or(ctx.Err(), checkReference(payment.Reference)); err != nil {
		return Result{}, notSent(err)
	}
	ctx = context.WithoutCancel(ctx)
	won, err := s.begin(ctx, c, payment)
	if err != nil {
		return Result{}, notSent(err)
	}
	if !won {
		earlier, err := s.recall(ctx, c)
		if errors.Is(err, errKeyIsFree) { // a moment ago it was not
			err = ErrInProgress
		}
		return earlier, err
	}

	answer, mayBeSent, err := s.converse(ctx, bank, payment)
	if err != nil && !mayBeSent {
		return Result{}, notSent(errors.Join(err, s.release(ctx, c, payment)))
	}
	if err == nil {
		var result Result
		if result, err = s.finish(ctx, c, payment.ended(answer)); err == nil {
			return result, nil
		}
	}
	// Not %w for the cause: one try's ErrNotSent says nothing of the tries before it.
	return payment.result(Pending, ReasonBeingConfirmed),
		fmt.Errorf("%w: reference %s: %s", ErrBeingConfirmed, payment.Reference, err.Error())
}

func notSent(cause error) error {
	if errors.Is(cause, ErrNotSent) {
		return cause
	}
	return fmt.Errorf("%w: %w", ErrNotSent, cause)
}

// result gives the reference as the payment's id too, so the primary key keeps it unique.
func (p Payment) result(status Status, reason string) Result {
	return Result{
		Status: status, PaymentID: p.Reference, Reference: p.Reference,
		Amount: p.Amount.Number(), Currency: p.Amount.Currency.String(), Reason: reason,
	}
}

func (p Payment) ended(answer Answer) Result {
	if answer.Verdict == Approved {
		return p.result(Succeeded, "")
	}
	reason := reconcile.MaskCards(answer.Reason)
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReasonLength)], "")
	return p.result(Failed, cmp.Or(reason, ReasonDeclined))
}

func (s *Service) fingerprint(parts ...[]byte) string {
	mac := hmac.New(sha256.New, s.config.Secret)
	for _, part := range parts {
		mac.Write([]byte(strconv.Itoa(len(part)) + ":"))
		mac.Write(part)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// referenceEncoding sorts as its input does, and has no letter that looks like a digit.
var referenceEncoding = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

// newReference is the time in milliseconds, which keeps indexes compact, and 80 random bits.
func newReference() string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	rand.Read(id[6:])
	return referenceEncoding.EncodeToString(id[:])
}

func checkKey(key string) error {
	if key == "" || len(key) > maxKeyLength || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%w: the idempotency key must be 1 to %d printable ASCII characters without spaces", ErrInvalid, maxKeyLength)
	}
	return nil
}

func checkReference(reference string) error {
	if reference == "" || !isIdentifier(reference) {
		return fmt.Errorf("Config.NewReference returned %s, which the job could not match", reconcile.Quote(reference))
	}
	return nil
}

// check refuses what the job could not read, since one such row would stop it.
func (p Purchase) check() error {
	if _, err := reconcile.ParseCurrency(p.Amount.Currency.String()); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if p.Amount.Minor <= 0 || p.Amount.Minor > reconcile.MaxMinor {
		return fmt.Errorf("%w: the amount must be above zero and have at most 15 digits", ErrInvalid)
	}
	if !isIdentifier(p.OrderID) || !isIdentifier(p.Rail) {
		return fmt.Errorf("%w: the order id and rail must be trimmed text of at most %d bytes", ErrInvalid, reconcile.MaxIdentifier)
	}
	return nil
}

func isIdentifier(text string) bool {
	return len(text) <= reconcile.MaxIdentifier && utf8.ValidString(text) &&
		strings.TrimSpace(text) == text && !strings.ContainsFunc(text, unicode.IsControl)
}
