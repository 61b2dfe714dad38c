# From the repository's root: docker build -f deploy/container/Dockerfile -t poolwatch:1.2.0 .
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/install-deps.sh deploy/
RUN deploy/install-deps.sh build && apt-get install --yes --no-install-recommends dpkg-dev file
COPY . .
RUN cmake --preset release && cmake --build build && cpack --config build/CPackConfig.cmake -G DEB -B /package

# The package knows which shared libraries the program needs. The symbols give the lines of its own routes.
FROM debian:12-slim
RUN --mount=from=build,source=/package,target=/package \
    apt-get update \
    && apt-get install --yes --no-install-recommends /package/poolwatch_*.deb /package/poolwatch-dbgsym_*.ddeb \
        ca-certificates \
    && rm -rf /var/lib/apt/lists/*
# A volume that is mounted here takes this owner.
RUN install --directory --owner=65532 --group=65532 /var/lib/poolwatch
USER 65532:65532
# With no login configured, the network gets only /metrics and the probes from the admin port.
ENV POOLWATCH_LISTEN=0.0.0.0:8080 POOLWATCH_ADMIN_LISTEN=0.0.0.0:9464
EXPOSE 8080 9464
ENTRYPOINT ["poolwatch"]
CMD ["serve"]
