# shellcheck shell=bash
# Finds the prometheus and promtool that tools/deps unpacks where they are not installed.

PROMETHEUS_FOLDER=${KVMLENS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kvmlens}/prometheus
PATH=$PATH:$PROMETHEUS_FOLDER
