#!/bin/sh
# What `make test` runs: fetches what the tests need, runs them against one throwaway PostgreSQL, and lists what was skipped.
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null; }
has_compiler() { has "$("$GO" env CC)"; }

# Prints the Debian packages of the programs that this machine lacks.
missing_packages() {
	has pg_ctl || ls /usr/lib/postgresql/*/bin/pg_ctl >/dev/null 2>&1 || echo postgresql
	has pgbouncer || has /usr/sbin/pgbouncer || echo pgbouncer
	has chromium || has chromium-browser || has google-chrome || echo chromium
	has node || echo nodejs
	has npm || echo npm
	has python3 || echo python3
	python3 -c "import cryptography" 2>/dev/null || /usr/bin/python3 -c "import cryptography" 2>/dev/null || echo python3-cryptography
	has php || echo php-cli
	has ruby || echo ruby
	has_compiler || echo gcc libc6-dev
}

# One package at a time, so that one which this distribution lacks costs only its own tests.
install_packages() {
	apt-get update -qq || true
	for package; do
		echo "Installing $package"
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$package" >/dev/null || true
	done
}

missing=$(missing_packages | xargs)
if [ -n "$missing" ] && [ "$(id -u)" = 0 ] && has apt-get; then
	# shellcheck disable=SC2086 # a list of words
	install_packages $missing
	missing=$(missing_packages | xargs)
fi
if [ -n "$missing" ]; then
	echo "Some tests need programs that are not here. On Debian or Ubuntu: sudo apt-get install $missing"
fi

if has npm && ! cmp -s e2e/package-lock.json e2e/node_modules/.installed; then
	npm ci --prefix e2e
	cp e2e/package-lock.json e2e/node_modules/.installed
fi

HOOKLINE_TEST_SKIPS=$(mktemp)
export HOOKLINE_TEST_SKIPS
trap 'rm -f "$HOOKLINE_TEST_SKIPS"' EXIT
trap 'exit 130' HUP INT TERM

# One build for all the tests that run the binary. The detector watches the servers that tests run in process: a dozen
# instrumented processes would starve each other of their leases.
HOOKLINE_TEST_BINARY=$PWD/.tools/test/hookline$("$GO" env GOEXE)
export HOOKLINE_TEST_BINARY
"$GO" build -o "$HOOKLINE_TEST_BINARY" ./cmd/hookline

if has_compiler; then
	export CGO_ENABLED=1
	# SQLite's own code is translated C that shares nothing, and would run many times slower under the detector.
	set -- -race -gcflags=github.com/ncruces/go-sqlite3-wasm/...=-race=false "$@"
else
	echo "The race detector needs a C compiler" >>"$HOOKLINE_TEST_SKIPS"
fi

# No cached results: the end-to-end tests build the binary, which go test does not see as an input.
# shellcheck disable=SC2016 # expanded by the inner shell
each_module='status=0; for module in $MODULES; do "$GO" test -C "$module" -count=1 -vet=off -parallel 4 "$@" ./... || status=1; done; exit $status'
status=0
"$GO" run ./internal/testpg/withpg sh -c "$each_module" test "$@" || status=1

if [ -s "$HOOKLINE_TEST_SKIPS" ]; then
	printf '\nSkipped:\n'
	sort -u "$HOOKLINE_TEST_SKIPS" | sed 's/^/  /'
	[ "${CI:-}" != true ] || status=1
fi
exit $status
