package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/procfs"
)

// cpuSeconds returns the CPU time so far of the server, this driver and PostgreSQL.
func (s *sender) cpuSeconds() (figures, error) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	postmaster := -1
	if s.cluster != nil {
		if postmaster, err = s.cluster.PID(); err != nil {
			return nil, err
		}
	}
	seconds := figures{}
	for _, process := range processes {
		stat, err := process.Stat()
		switch {
		case err != nil: // It has just ended.
		case stat.PID == s.process.Pid:
			seconds[serverCPU] = stat.CPUTime()
		case stat.PID == os.Getpid():
			seconds[driverCPU] = stat.CPUTime()
		case stat.PID == postmaster || stat.PPID == postmaster:
			ended := procfs.ProcStat{UTime: uint(stat.CUTime), STime: uint(stat.CSTime)} // closed connections and workers
			seconds[postgresCPU] += stat.CPUTime() + ended.CPUTime()
		}
	}
	return seconds, nil
}

// peakMiB returns the most resident memory that the server has had since it started.
func (s *sender) peakMiB() (float64, error) {
	process, err := procfs.NewProc(s.process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmHWM) / (1 << 20), err
}

// diskBytes returns the size of Hookline's tables and indexes, free space in them included. PostgreSQL's log is left out.
func (s *sender) diskBytes(ctx context.Context) (size int64, err error) {
	if s.cluster != nil {
		conn, err := pgx.Connect(ctx, s.cluster.URL())
		if err != nil {
			return 0, err
		}
		defer conn.Close(ctx)
		err = conn.QueryRow(ctx, "SELECT pg_database_size(current_database())").Scan(&size)
		return size - s.emptyBytes, err
	}
	err = filepath.Walk(filepath.Join(s.dir, dataDir), func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			size += file.Size()
		}
		return err
	})
	return size, err
}
