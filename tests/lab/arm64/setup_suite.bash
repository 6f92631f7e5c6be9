# shellcheck shell=bash
# shellcheck source=tests/lab/setup_suite.bash
. "${BASH_SOURCE[0]%/*}/../setup_suite.bash"
