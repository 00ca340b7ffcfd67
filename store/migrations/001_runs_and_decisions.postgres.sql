-- Blocks are already compressed, and those of the archives fill one page exactly.
ALTER TABLE blocks ALTER COLUMN data SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
ALTER TABLE memories ALTER COLUMN data SET STORAGE EXTERNAL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN RAISE EXCEPTION 'the audit trail is append-only'; END $$;
CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit
FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
