#!/bin/sh
# What `make dist-check` runs: the binaries from this machine's archive, from its .deb, and from `go install` of a clone
# must each deliver a webhook, away from the checkout. The clone holds what is committed.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
arch=$("$GO" env GOHOSTARCH)
name=hookline_${VERSION}_linux_$arch
[ -f "dist/$name.tar.gz" ] || { echo "dist/$name.tar.gz is not there: run make dist first" >&2; exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
cd "$work"

# check SOURCE BINARY runs it as a newcomer would: an empty directory and home, and no settings.
check() {
	echo "== $1"
	home=$(mktemp -d "$work/home.XXXXXX")
	(cd "$home" && env -i HOME="$home" PATH=/usr/bin:/bin timeout --kill-after=10 60 "$2" dev --once)
}

check_package() {
	check "$@"
	"$2" version | grep -F "$VERSION" || { echo "hookline version does not say $VERSION" >&2; exit 1; }
}

tar -xzf "$checkout/dist/$name.tar.gz"
check_package "the archive" "$work/$name/hookline"

dpkg-deb --extract "$checkout/dist/hookline_${VERSION}_$arch.deb" deb
check_package "the .deb" "$work/deb/usr/bin/hookline"

git clone --quiet "file://$checkout" clone
GOBIN=$work/bin "$GO" install -C clone ./cmd/hookline
rm -rf clone
check "go install" "$work/bin/hookline"

echo "All three pass dev --once."
