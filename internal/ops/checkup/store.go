package checkup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

// storePatience outlasts an attempt to connect, so that only a lock runs it out.
const storePatience = 20 * time.Second

const connectionRemedy = "see that the server is up, and that the URL has the right host, port, database, role and password."

func (c *checkup) store() Result {
	location, name := c.Config.Store, "PostgreSQL"
	remedy := "The role must own the schema reconcile, or be allowed to create it, on a primary. If it cannot connect, " + connectionRemedy
	if !store.IsPostgres(location) {
		name, remedy = location, "Point store at this program's own file, or at a new one. Restore a damaged store from its backup."
		// SQLite writes its journal beside the file.
		if result := folder("store", filepath.Dir(location), mayBeMade); result.Grade == Failed {
			return result
		}
		if err := unix.Access(location, unix.R_OK|unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return failed("store", fmt.Errorf("%s: %w", location, err), "Run as the user who owns it, or give it to this one.")
		}
	}
	ctx, cancel := context.WithTimeout(c.ctx, storePatience)
	defer cancel()
	books, err := c.tryStore(ctx)
	if err != nil && ctx.Err() != nil {
		return Result{Warned, "store", name + " did not answer in time", "A run may be at work. Check again when it has finished."}
	} else if err != nil {
		return failed("store", err, remedy)
	}
	var latest reconcile.Date
	for _, book := range books {
		if latest = max(latest, book.Date); book.Rail != "" && c.Settings.Rail(book.Rail) == nil {
			return failed("store", fmt.Errorf("it has the rail %s, which is not in the config", book.Rail),
				"Put the rail back, with `until: DATE` on its sources if it has stopped.")
		}
	}
	if latest == 0 {
		return passed("store", name+" has no run yet; the first will set it up")
	}
	return passed("store", name+" was last run for "+latest.String())
}

// tryStore begins as a dry run does, but locks no rail, and rolls back.
func (c *checkup) tryStore(ctx context.Context) ([]*engine.RailStatus, error) {
	begun, err := c.Store.ForDryRun().BeginRun(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer begun.Rollback()
	tx := begun.(*store.Tx)
	// No rail has this name, so it tests the right to write and touches no row.
	if err := tx.ClearTouched(reconcile.LedgerName); err != nil {
		return nil, err
	}
	files, err := tx.AllFiles()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.State == reconcile.FileTaken {
			c.taken[file.Source] = max(c.taken[file.Source], file.Date)
		}
	}
	return tx.Rails()
}
