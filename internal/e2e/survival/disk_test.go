package survival

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
	"reconcile/internal/testkit/world"
)

// squeeze makes a command run short of room after about so many bytes.
type squeeze func(cmd *exec.Cmd, room int64)

// limitFileSize needs no privilege, but it limits every file that the command writes.
func limitFileSize(cmd *exec.Cmd, room int64) {
	const blockSize = 512
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f "$0" && exec "$@"`, strconv.FormatInt(room/blockSize, 10)}, cmd.Args...)
}

// smallDisk mounts a file system of its own on a folder. Where that is not
// allowed it says so, and returns nil.
func smallDisk(t *testing.T, folder string) squeeze {
	t.Helper()
	must(t, os.MkdirAll(folder, 0o700))
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder).CombinedOutput(); err != nil {
		t.Logf("no tmpfs can be mounted, so a stand-in takes the place of a full disk: %v: %s", err, output)
		return nil
	}
	t.Cleanup(func() { must(t, exec.Command("umount", "--lazy", folder).Run()) })
	return func(_ *exec.Cmd, room int64) {
		var disk syscall.Statfs_t
		must(t, syscall.Statfs(folder, &disk))
		size := int64(disk.Blocks-disk.Bfree)*4096 + max(room, 1)
		must(t, exec.Command("mount", "-o", fmt.Sprintf("remount,size=%d", size), folder).Run())
	}
}

const ample = 1 << 28

var (
	twoDays    = world.World{Seed: 1, PerDay: 2000, Days: 2, Lag: 1, Faults: 0.03}
	lackOfRoom = regexp.MustCompile(`(?i)no space left|disk is full|file too large|could not extend file|reconcile\.db.*disk I/O error`)
)

// runShortOfRoom gives a night more and more room until it succeeds. Each
// failure must name its cause and leave the decisions as before or as after.
// It returns all that the failures said.
func (s *site) runShortOfRoom(day int, squeeze squeeze, growth int64) (said string) {
	s.t.Helper()
	before := s.decisions()["the actions"]
	var between []string
	for room := int64(1024); ; room *= growth {
		cmd := s.Command(s.night(day)...)
		squeeze(cmd, room)
		result := s.Start(cmd)()
		squeeze(&exec.Cmd{}, ample)
		if result.Exit == 0 {
			break
		}
		if said += result.Stderr; result.Exit != 1 || !lackOfRoom.MatchString(result.Stderr) || room > ample {
			s.t.Fatalf("with room for %d bytes: exit %d, want 1 and the cause\n%s", room, result.Exit, result.Output())
		}
		between = append(between, s.decisions()["the actions"])
	}
	if said == "" {
		s.t.Fatal("the run never ran short of room")
	}
	after := s.decisions()["the actions"]
	for _, actions := range between {
		if actions != before && actions != after {
			s.t.Errorf("a failed run left some of its actions:\n%s", actions)
		}
	}
	return said
}

// eachShortage runs a test on a full disk, and under a limit on the size of files.
// It calls mount with the folder to fill before anything is written there.
func eachShortage(t *testing.T, test func(t *testing.T, mount func(folder string) squeeze)) {
	t.Run("full disk", func(t *testing.T) {
		test(t, func(folder string) squeeze {
			if disk := smallDisk(t, folder); disk != nil {
				return disk
			}
			return limitFileSize
		})
	})
	t.Run("file size limit", func(t *testing.T) { test(t, func(string) squeeze { return limitFileSize }) })
}

func TestNoRoomForTheSQLiteStore(t *testing.T) {
	t.Parallel()
	eachShortage(t, func(t *testing.T, mount func(string) squeeze) {
		s := newSite(t, clitest.SQLite, twoDays)
		s.Store = "disk/reconcile.db"
		squeeze := mount(s.Path("disk"))
		s.runShortOfRoom(0, squeeze, 8) // while the store is being made
		s.runShortOfRoom(1, squeeze, 4)
		s.expectUndisturbed()
	})
}

func TestNoRoomForTheSpill(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		s := newSite(t, kind, spilling)
		squeeze := smallDisk(t, s.Path(tempFolder))
		if squeeze == nil {
			squeeze = limitFileSize
		}
		if said := s.runShortOfRoom(0, squeeze, 512); !strings.Contains(said, "temp_dir") {
			t.Errorf("no failure named temp_dir:\n%s", said)
		}
		s.expectTruth()
		s.expectUndisturbed()
	})
}

func TestNoRoomForTheReports(t *testing.T) {
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		eachShortage(t, func(t *testing.T, mount func(string) squeeze) {
			s := newSite(t, kind, twoDays)
			squeeze := mount(s.Path("reports"))
			s.runNights(0, 0)
			said := s.runShortOfRoom(1, squeeze, 8)
			// A limit on every file stops SQLite first, so have just the reports written too.
			must(t, os.RemoveAll(s.Path("reports/"+s.Date(1))))
			if said += s.runShortOfRoom(1, squeeze, 8); !strings.Contains(said, "reports are not written") {
				t.Errorf("no failure said that the reports were not written:\n%s", said)
			}
			s.expectUndisturbed()
		})
	})
}

func TestNoRoomForThePostgreSQLStore(t *testing.T) {
	t.Parallel()
	// Unlike the test's own folder, this one is open to the server's user.
	folder, err := os.MkdirTemp("", "reconcile-tablespace-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	squeeze := smallDisk(t, folder)

	s := newSite(t, clitest.SQLite, twoDays)
	s.Store = pgtest.NewServer(t).URL()
	if squeeze != nil {
		data, err := os.Stat(pgtest.Rows(t, s.Store, "SHOW data_directory"))
		must(t, err)
		owner, space := data.Sys().(*syscall.Stat_t), filepath.Join(folder, "space")
		must(t, errors.Join(os.Mkdir(space, 0o700), os.Chown(space, int(owner.Uid), int(owner.Gid))))
		pgtest.Exec(t, s.Store, "CREATE TABLESPACE small LOCATION $1", space)
		pgtest.Exec(t, s.Store, "ALTER DATABASE postgres SET default_tablespace = small")
	}
	s.runNights(0, 0)
	if squeeze == nil {
		squeeze = func(_ *exec.Cmd, room int64) { pgtest.Exec(t, s.Store, fmt.Sprintf(refuseGrowth, room)) }
	}
	s.runShortOfRoom(1, squeeze, 4)
	s.expectUndisturbed()
}

// refuseGrowth has the server raise the error of a full disk.
const refuseGrowth = `CREATE OR REPLACE FUNCTION public.refuse_growth() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF (SELECT sum(length(data)) FROM reconcile.blocks) > %d THEN RAISE disk_full USING MESSAGE = 'No space left on device'; END IF;
		RETURN NULL;
	END $$;
	DROP TRIGGER IF EXISTS refuse_growth ON reconcile.blocks;
	CREATE TRIGGER refuse_growth AFTER INSERT ON reconcile.blocks EXECUTE FUNCTION public.refuse_growth()`
