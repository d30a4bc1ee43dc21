package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// version is set by the linker in a release.
var version string

// buildVersion is the release, or else the module version that the Go tool recorded.
func buildVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = new(debug.BuildInfo)
	}
	return cmp.Or(version, info.Main.Version, "(devel)")
}

type versionCommand struct{}

func (versionCommand) Run(streams *Streams) error {
	return streams.printf("hookline %s %s %s/%s", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
