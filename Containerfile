# docs/containers.md says how to run it. Each RUN is a script, and tools/check-debian13 runs those
# scripts and the last lines of this file without a container engine.
FROM debian:13-slim AS build
COPY . /source
RUN /source/tools/package

FROM debian:13-slim
COPY --from=build /source/container /source/build-deb/chaffd_*.deb /setup/
RUN /setup/install

USER 11342:11342
ENV TMPDIR=/var/lib/chaffd
VOLUME /var/lib/chaffd
EXPOSE 11342 11343
HEALTHCHECK --start-period=15m CMD ["curl", "-fsS", "--unix-socket", "/var/lib/chaffd/control.sock", "http://localhost/healthz"]
ENTRYPOINT ["chaffd", "--config", "/etc/chaffd/chaffd.conf"]
