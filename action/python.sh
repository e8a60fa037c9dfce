#!/usr/bin/env bash
# Usage: python.sh PYTHON [ARG]...
# setup-python's Linux builds look for libpython in /opt/hostedtoolcache. Container jobs and many
# self-hosted runners keep the tool cache elsewhere, so the loader is told where the library is.
# run.py restores the job's own value before it starts a server.
set -euo pipefail
if [[ $OSTYPE == linux* ]]; then
    prefix=$(dirname "$(dirname "$(readlink -f "$1")")")
    export JOB_LD_LIBRARY_PATH=${LD_LIBRARY_PATH-}
    export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
exec "$@"
