#!/usr/bin/env bash
# image-root.sh DIR: run by the Dockerfile. Copies trimtab, the programs that it runs and their libraries into DIR,
# which becomes the whole image.
set -euo pipefail
image=$1
# git starts ssh and credential helpers through sh.
programs=(/usr/bin/git /usr/lib/git-core/git-remote-http /usr/lib/git-core/git-remote-https /usr/bin/ssh /bin/sh)
roots=/etc/ssl/certs/ca-certificates.crt

mapfile -t libraries < <(ldd "${programs[@]}" /opt/trimtab/libexec/trimtab | grep -o '/[^ ]* (0x' | cut -d' ' -f1 |
  grep -v ^/opt/ | sort -u)
mkdir -p "$image"/{opt,usr/local/bin,usr/share/git-core/templates,var/lib/dpkg/status.d}
install -d -m 1777 "$image/tmp"
cp --dereference --parents "${programs[@]}" "${libraries[@]}" $roots /etc/os-release "$image"
ln -sf git-remote-http "$image/usr/lib/git-core/git-remote-https"
cp -a --parents /usr/share/zoneinfo "$image" # for time zones that users name
cp -a /opt/trimtab "$image/opt"
rm -r "$image/opt/trimtab/share"
ln -s /opt/trimtab/libexec/{trimtab,cue,helm} "$image/usr/local/bin"

# ssh refuses to run as a user without a name.
echo 'trimtab:x:65532:65532::/tmp:/bin/false' >"$image/etc/passwd"
echo 'trimtab:x:65532:' >"$image/etc/group"

# Vulnerability scanners read which Debian packages the files came from here.
files=("${programs[@]}" "${libraries[@]}")
for package in ca-certificates tzdata $(dpkg-query --search "${files[@]/#/*}" | grep -v ^diversion | cut -d: -f1 | sort -u); do
  dpkg-query --status "$package" >"$image/var/lib/dpkg/status.d/$package"
  cp --dereference --parents "/usr/share/doc/$package/copyright" "$image"
done
