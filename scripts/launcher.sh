#!/bin/sh
# bin/trimtab of the package: runs the real program with the bundled cue and helm, and this system's CA roots.
libexec=$(dirname "$(readlink -f "$0")")/../libexec

# The bundled OpenSSL would look for its roots and its configuration where it was built.
for roots in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem; do
  if [ -r $roots ]; then export SSL_CERT_FILE="${SSL_CERT_FILE:-$roots}"; fi
done
export OPENSSL_CONF="${OPENSSL_CONF:-/dev/null}" PATH="$libexec:$PATH"
# As a plugin it keeps its name, and so suggests commands that begin with "kubectl trimtab".
if [ "${0##*/}" = kubectl-trimtab ]; then exec "$libexec/kubectl-trimtab" "$@"; fi
exec "$libexec/trimtab" "$@"
