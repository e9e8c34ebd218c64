# From the top of the checkout: docker build -f packaging/container/Dockerfile -t alertd:0.3.0 .
FROM debian:bookworm-slim AS build
COPY . /src
RUN /src/packaging/build-deb /out

FROM debian:bookworm-slim
RUN --mount=from=build,source=/out,target=/out \
    useradd --uid 10001 --user-group --home-dir /nonexistent --shell /usr/sbin/nologin alertd && \
    apt-get update && \
    apt-get install -y --no-install-recommends /out/alertd_*.deb && \
    rm -rf /var/lib/apt/lists/*
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 9470 9471
ENTRYPOINT ["/usr/sbin/alertd"]
CMD ["run"]
