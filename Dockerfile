# Both bases are Debian 12 or later.
ARG BUILD_BASE=debian:12-slim
ARG BASE=debian:12-slim
# For the target vm. LIMA may name an image that holds an unpacked Lima in /opt/lima, which is then not downloaded.
ARG LIMA=lima-release

FROM ${BUILD_BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl make
WORKDIR /source
COPY environment.yml ./
COPY scripts/toolchain.sh scripts/
# Of the tools for linting and testing, only cue and helm are shipped.
RUN sed -i '/# Lint/,${/ cue=\|-helm=/!d}' environment.yml && scripts/toolchain.sh
COPY CMakeLists.txt LICENSE Makefile *.md ./
COPY cmake cmake
COPY scripts scripts
COPY cmd cmd
COPY config config
COPY docs docs
COPY deploy deploy
COPY charts charts
COPY internal internal
ARG JOBS
RUN make package CMAKE_FLAGS=-DTRIMTAB_TESTS=OFF JOBS="${JOBS:-$(nproc)}" && \
    mkdir /opt/trimtab && tar -xf dist/trimtab-*.tar.gz -C /opt/trimtab --strip-components 1

# What `make package` has written, for `docker build --target archive --output dist`.
FROM scratch AS archive
COPY --from=build /source/dist /

FROM ${BASE} AS root
RUN dpkg --status ca-certificates git openssh-client tzdata >/dev/null 2>&1 || \
    { apt-get update && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tzdata; }
COPY --from=build /opt/trimtab /opt/trimtab
COPY scripts/image-root.sh /
RUN /image-root.sh /image

FROM ${BASE} AS lima-release
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
ARG LIMA_VERSION=2.2.0
WORKDIR /download
RUN archive=lima-${LIMA_VERSION}-Linux-$(uname -m).tar.gz && \
    curl --fail --silent --show-error --location --remote-name-all \
      "https://github.com/lima-vm/lima/releases/download/v${LIMA_VERSION}/{$archive,SHA256SUMS}" && \
    sha256sum --check --ignore-missing SHA256SUMS && mkdir /opt/lima && tar -xf "$archive" -C /opt/lima

FROM ${LIMA} AS lima

# trimtab with Lima and QEMU, for the family vm.
FROM ${BASE} AS vm
RUN case $(uname -m) in \
      x86_64) qemu="qemu-system-x86 ovmf" ;; \
      *) qemu="qemu-system-arm qemu-efi-aarch64 ipxe-qemu" ;; \
    esac && \
    apt-get update && apt-get install --yes --no-install-recommends \
      $qemu qemu-utils bzip2 ca-certificates openssh-client tini xz-utils zstd && \
    rm -rf /var/lib/apt/lists/* && \
    useradd --uid 65532 --no-log-init --create-home --home-dir /var/lib/trimtab trimtab
COPY --from=lima /opt/lima /opt/lima
COPY --from=build /opt/trimtab /opt/trimtab
ENV PATH=/opt/trimtab/bin:/opt/lima/bin:/usr/bin:/bin
USER 65532:65532
# tini reaps a QEMU that has outlived its host agent.
ENTRYPOINT ["/usr/bin/tini", "--", "/opt/trimtab/bin/trimtab"]
CMD ["run", "--controllers=vm"]

# The last stage is the default target.
FROM scratch AS trimtab
COPY --from=root /image /
# The bundled OpenSSL would look for its roots and its configuration where it was built.
ENV PATH=/usr/local/bin:/usr/bin:/bin SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt OPENSSL_CONF=/dev/null
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/trimtab"]
CMD ["run"]
