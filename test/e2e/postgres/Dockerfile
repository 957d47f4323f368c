# PostgreSQL from conda-forge, behind the interface of the official image that the example Database uses.
FROM localhost/busybox:e2e
COPY root /
COPY entrypoint.sh /
ENV PATH=/opt/postgres/bin:/bin
CMD ["/entrypoint.sh"]
