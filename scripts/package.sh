#!/usr/bin/env bash
# package.sh BUILD [DIR]: gathers trimtab, cue, helm and their libraries into a folder that runs from anywhere, on glibc
# 2.28 or later, with the docs, the chart and the examples. It goes into DIR or, without one, into an archive in dist/, beside
# a list of what it holds in SPDX.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1
toolchain=$(readlink -f .toolchain)/env
version=$("$build/trimtab" version | cut -d' ' -f2)
name=trimtab-$version-linux-$(uname -m)
folder=${2:-$build/$name}

rm -rf "$folder"
mkdir -p "$folder"/{bin,libexec,licenses,share}
install scripts/launcher.sh "$folder/bin/trimtab"
ln -s trimtab "$folder/bin/kubectl-trimtab"
ln -s trimtab "$folder/libexec/kubectl-trimtab"
cp LICENSE "$folder"
install "$build/trimtab" "$folder/libexec"
cp -r --parents {README,CHANGELOG,CONTRIBUTING,SECURITY}.md LICENSE docs charts config/{examples,modules,samples} deploy/local/network-attachment-definitions.yaml "$folder/share"

records=() # of the conda packages that the program is made of
for file in "$toolchain"/bin/{cue,helm} $(ldd "$build/trimtab" | awk -v from="$toolchain/" 'index($3, from) == 1 { print $3 }'); do
  install "$file" "$folder/libexec"
  records+=("$(grep -lF "\"${file#"$toolchain/"}\"" "$toolchain"/conda-meta/*.json | head -1)")
done
for compiled_in in bzip2 cli11 cpp-httplib libarchive nlohmann_json spdlog; do
  records+=("$toolchain/conda-meta/$compiled_in"-[0-9]*.json)
done
mapfile -t records < <(printf '%s\n' "${records[@]}" | sort -u)
field() { sed -n "s/^ *\"$1\": \"\(.*\)\",\?$/\1/p" "$2" | head -1; }
for record in "${records[@]}"; do
  licenses=$(field extracted_package_dir "$record")/info/licenses
  if [[ -d $licenses ]]; then cp -rT "$licenses" "$folder/licenses/$(basename "$record" .json)"; fi
done
cp -r "$toolchain"/share/licenses/libstdc++ "$folder/licenses"
"$(uname -m)-conda-linux-gnu-strip" "$folder"/libexec/{trimtab,lib*}
# shellcheck disable=SC2016 # the loader expands it
cmake -DPROGRAM="$folder/libexec/trimtab" -P /dev/stdin <<<'file(RPATH_SET FILE "${PROGRAM}" NEW_RPATH "$ORIGIN")' >/dev/null
chmod -R u=rwX,go=rX "$folder"

spdx_package() { # NAME VERSION LICENSE
  printf '\nPackageName: %s\nSPDXID: SPDXRef-%s\nPackageVersion: %s\nPackageLicenseDeclared: %s\n' "$1" "${1//_/-}" "$2" "$3"
  printf 'PackageDownloadLocation: NOASSERTION\nFilesAnalyzed: false\n'
}

sbom() {
  cat <<SPDX
SPDXVersion: SPDX-2.3
DataLicense: CC0-1.0
SPDXID: SPDXRef-DOCUMENT
DocumentName: $name
DocumentNamespace: https://spdx.org/spdxdocs/$name-$(sha256sum <"dist/$name.tar.gz" | cut -c-32)
Creator: Tool: trimtab-package-$version
Created: $(date -u +%FT%TZ)
Relationship: SPDXRef-DOCUMENT DESCRIBES SPDXRef-trimtab
SPDX
  spdx_package trimtab "$version" Apache-2.0
  for record in "${records[@]}"; do
    package=$(field name "$record")
    spdx_package "$package" "$(field version "$record")" "$(field license "$record")"
    echo "Relationship: SPDXRef-trimtab CONTAINS SPDXRef-${package//_/-}"
  done
}

if [[ $# -lt 2 ]]; then
  mkdir -p dist
  tar -czf "dist/$name.tar.gz" -C "$build" --owner 0 --group 0 --sort name "$name"
  sbom >"dist/$name.spdx"
  echo "dist/$name.tar.gz"
fi
