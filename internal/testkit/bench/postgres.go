package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"reconcile/internal/testkit/pgtest"
)

// database is a connection and its URL.
type database struct {
	*pgx.Conn
	ctx context.Context
	url string
}

func connected(ctx context.Context, databaseURL string, use func(*database) error) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	return errors.Join(use(&database{conn, ctx, databaseURL}), conn.Close(ctx))
}

// inDatabase makes a database on a durable server, and drops it after use.
func (b *bench) inDatabase(use func(*database) error) (err error) {
	serverURL := b.postgres
	if serverURL == "" {
		server, launchErr := pgtest.LaunchDurable()
		if launchErr != nil {
			return launchErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		serverURL = server.URL()
	}
	address, err := url.Parse(serverURL)
	if err != nil {
		return errors.New("-postgres must have the form postgres://user:password@host:port/database")
	}
	name := "bench_" + strings.ToLower(rand.Text())
	address.Path = "/" + name
	// The database is dropped even after an interrupt.
	return connected(context.WithoutCancel(b.ctx), serverURL, func(admin *database) error {
		var fsync string
		if err := admin.QueryRow(b.ctx, "SHOW fsync").Scan(&fsync); err != nil {
			return err
		} else if fsync != "on" {
			return errors.New("the server has fsync off, which would flatter the figures")
		}
		if err := admin.exec("CREATE DATABASE " + name); err != nil {
			return err
		}
		return errors.Join(connected(b.ctx, address.String(), use), admin.exec("DROP DATABASE "+name+" WITH (FORCE)"))
	})
}

func (d *database) exec(statements ...string) error {
	for _, sql := range statements {
		if _, err := d.Exec(d.ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func (d *database) storeSize() (size int64, err error) {
	const sql = `SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relnamespace = 'reconcile'::regnamespace AND relkind = 'r'`
	err = d.QueryRow(d.ctx, sql).Scan(&size)
	return size, err
}
