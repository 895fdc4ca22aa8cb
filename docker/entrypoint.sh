#!/bin/bash
set -e
source /ulna/install/setup.bash
exec "$@"
