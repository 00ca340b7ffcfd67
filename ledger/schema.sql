-- Each table is made only where it is absent. One that exists is not touched.
DO $schema$
BEGIN
	-- Services that start together take turns.
	PERFORM pg_advisory_xact_lock(hashtext('reconcile ledger schema'));

	IF to_regclass('idempotency_keys') IS NULL THEN
		CREATE TABLE idempotency_keys (
			client_id    BIGINT,
			idem_key     VARCHAR(64),
			request_hash CHAR(64) NOT NULL,
			status       VARCHAR(16) NOT NULL,
			response     TEXT NULL,
			created_at   TIMESTAMP NOT NULL,
			PRIMARY KEY (client_id, idem_key)
		);
		CREATE INDEX ON idempotency_keys (created_at) WHERE status <> 'completed' OR status IS NULL;
	END IF;

	IF to_regclass('payments') IS NULL THEN
		CREATE TABLE payments (
			payment_id     text PRIMARY KEY,
			reference      text,
			client_id      bigint,
			idem_key       varchar(64),
			order_id       text,
			rail           text,
			amount_minor   bigint NOT NULL CHECK (amount_minor >= 0),
			refunded_minor bigint NOT NULL DEFAULT 0 CHECK (refunded_minor >= 0),
			currency       text NOT NULL,
			status         text NOT NULL CHECK (status IN ('pending', 'succeeded', 'failed', 'refunded')),
			created_at     timestamptz NOT NULL DEFAULT now(),
			changed_at     timestamptz NOT NULL,
			changed_xid    xid8 NOT NULL
		);
		CREATE INDEX ON payments (reference);
		CREATE INDEX ON payments (client_id, idem_key);
		CREATE INDEX ON payments (created_at);
		CREATE INDEX ON payments (changed_at);
		CREATE INDEX ON payments (changed_xid);
		CREATE INDEX ON payments (created_at) WHERE status = 'pending';

		-- The transaction id, unlike any clock, says whether a snapshot saw the change.
		CREATE OR REPLACE FUNCTION reconcile_stamp_payment() RETURNS trigger LANGUAGE plpgsql AS $stamp$
		BEGIN
			NEW.changed_xid := pg_current_xact_id();
			IF TG_OP = 'INSERT' THEN
				NEW.changed_at := coalesce(NEW.changed_at, NEW.created_at);
			ELSIF NEW.changed_at = OLD.changed_at THEN
				NEW.changed_at := clock_timestamp();
			END IF;
			RETURN NEW;
		END $stamp$;
		CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON payments
			FOR EACH ROW EXECUTE FUNCTION reconcile_stamp_payment();
		ALTER TABLE payments ENABLE ALWAYS TRIGGER stamp; -- under logical replication too
	ELSIF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass('payments') AND attname = 'changed_xid') THEN
		RAISE 'a different table named payments is already there: describe it in ledger.payments_sql, or use another database or schema';
	END IF;
END $schema$
