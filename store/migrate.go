package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"reconcile/reconcile/engine"
)

// Migration N is the files migrations/00N_name.sql and, for one database only,
// migrations/00N_name.DIALECT.sql. A released migration never changes.
//
//go:embed migrations/*.sql
var embedded embed.FS

// migrations is a variable so that tests can add a format.
var migrations fs.ReadFileFS = embedded

// dialect fills in the column types that migrations write as {{text}} and the like.
type dialect struct {
	name  string
	types *strings.Replacer
}

func migrationFiles(version int) []string {
	names, _ := fs.Glob(migrations, fmt.Sprintf("migrations/%03d_*.sql", version)) // the pattern is sound
	return names
}

// latestVersion is the store format that this program writes.
var latestVersion = func() (version int) {
	for len(migrationFiles(version+1)) > 0 {
		version++
	}
	return version
}()

func isCurrent(s session) (bool, error) {
	version, err := s.version()
	if err == nil && version > latestVersion {
		err = fmt.Errorf("it has format %d, written by a newer reconcile; this one knows up to %d, so upgrade it", version, latestVersion)
	}
	return version == latestVersion, err
}

func migrate(ctx context.Context, s session) error {
	if err := s.lockSchema(); err != nil {
		return err
	}
	if current, err := isCurrent(s); current || err != nil {
		return err
	}
	version, err := s.version()
	if err != nil {
		return err
	}
	from := version
	for version++; version <= latestVersion; version++ {
		var shared, own string
		for _, name := range migrationFiles(version) {
			text, err := migrations.ReadFile(name)
			if err != nil {
				return err
			}
			if strings.Count(name, ".") == 1 {
				shared = string(text)
			} else if strings.HasSuffix(name, "."+s.dialect().name+".sql") {
				own = string(text)
			}
		}
		if err := s.script(s.dialect().types.Replace(shared + own)); err != nil {
			return fmt.Errorf("upgrading to format %d: %w", version, err)
		}
	}
	if from > 0 && from < 3 {
		if err := engine.UpgradeFromFormat2(ctx, &Tx{s}); err != nil {
			return fmt.Errorf("upgrading to format 3: %w", err)
		}
	}
	return s.setVersion(latestVersion)
}
