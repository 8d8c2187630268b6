#!/bin/sh
# Prints what hipRTC says without the C++ headers, and exits with the given status.
echo "HIPRTC_ERROR_COMPILATION: fatal error: 'type_traits' file not found" >&2
exit "$1"
